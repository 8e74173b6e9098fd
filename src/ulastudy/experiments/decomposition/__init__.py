"""The three terms of Paper A's (4), beside their bounds."""
