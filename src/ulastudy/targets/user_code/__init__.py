"""Running and checking the functions that users write."""
