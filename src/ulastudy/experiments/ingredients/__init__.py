"""Paper A's lemmas against exact laws."""
