"""A Poisson regression on made-up counts, with the prior N(0, 10² I).

Its curvature grows without bound, so it promises neither alpha nor beta.
"""

import numpy as np

parameter_names = ["intercept", "slope"]

generator = np.random.default_rng(0)
features = np.column_stack([np.ones(30), generator.normal(1, 1, 30)])
counts = generator.poisson(np.exp(features @ [0.5, 0.4]))


def potential(x):
    log_rates = x @ features.T
    return np.sum(np.exp(log_rates) - counts * log_rates, axis=-1) + np.sum(x**2, axis=-1) / 200


def gradient(x):
    return (np.exp(x @ features.T) - counts) @ features + x / 100
