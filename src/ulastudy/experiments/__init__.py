"""What each kind of job computes. Jobs start often, so these modules import no xarray."""
