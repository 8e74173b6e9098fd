"""The quickest way to estimate one target's covariance on a given number of processors."""
