"""What the gap depends on."""
