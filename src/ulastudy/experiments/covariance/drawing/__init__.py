"""One file for each figure, and the choice of what they show: slices, or single cells."""
