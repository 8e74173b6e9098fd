"""Paper B's bounds against measured tails."""
