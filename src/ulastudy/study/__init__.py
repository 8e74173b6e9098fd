"""From a study file to a validated `Study`, and from there to the work of a run."""
