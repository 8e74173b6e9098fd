"""Reference covariances, by quadrature or by sampling."""
