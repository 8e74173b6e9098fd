"""The `decomposition` section."""

from ulastudy.experiments.covariance.settings import ReusesCovariance


class Decomposition(ReusesCovariance):
    """The three terms of Paper A's (4), from the covariance experiment's simulations."""

    datasets = figures = ("decomposition",)
