"""What the tests of the limit law share."""

from helpers import dynamics_of

from ulastudy.complexity.limit.exact import exact_ingredients
from ulastudy.targets import Gaussian, Logcosh, Skewed

FAMILIES = {
    "gaussian": Gaussian(),
    "spiked": Gaussian(start="spiked"),
    "anisotropic": Gaussian(alpha=1, beta=4),
    "logcosh": Logcosh(alpha=0.5, beta=1.35),
    "skewed": Skewed(alpha=0.6, beta=2),
}


def law_of(family, d, step_size, delta=0.1, seed=1):
    return exact_ingredients(dynamics_of(family, d, step_size), delta, seed)
