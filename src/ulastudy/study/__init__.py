"""From a study file to a validated `Study`, and from there to independent jobs."""
