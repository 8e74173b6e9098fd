"""What a study found, in words: the closing lines, the HTML report and the published copy."""
