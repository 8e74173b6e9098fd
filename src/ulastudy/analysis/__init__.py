"""From simulated errors and radii to the datasets that a study reports."""
