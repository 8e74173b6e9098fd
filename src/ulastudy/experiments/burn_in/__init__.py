"""Where log d comes from."""
