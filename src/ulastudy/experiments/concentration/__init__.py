"""Paper A's concentration bounds against measured fluctuations."""
