"""The `concentration` section."""

from typing import Annotated

from pydantic import Field

from ulastudy.experiments.covariance.settings import ReusesCovariance


class Concentration(ReusesCovariance):
    """Theorem 1 and Propositions 13 to 15, from the covariance experiment's simulations."""

    delta: Annotated[float, Field(ge=0.05, le=0.5)] = 0.1
    """Total failure probability at which bounds and quantiles are compared."""

    datasets = figures = ("concentration",)
