"""From a target to the gradients that each estimator needs. Nothing here knows a job or a path."""
