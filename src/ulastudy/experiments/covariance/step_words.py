"""The rule that chose a step size, in words."""

from collections.abc import Iterable

import xarray as xr

from ulastudy.experiments.covariance.settings import LISTED_STEPS, PAPER_STEPS

_AS_ASKED = "proportional", "listed", "paper"  # the rules that neither cap nor halve


def asked_step(dataset: xr.Dataset) -> str:
    """What the study file asks for, such as "η = 0.5·ε"."""
    rule = dataset.attrs["eta_rule"]
    return f"η {rule}" if rule in (LISTED_STEPS, PAPER_STEPS) else f"η = {rule}"


def reduced_steps(rules: Iterable[str]) -> int:
    return sum(rule not in _AS_ASKED for rule in rules)


def step_words(dataset: xr.Dataset, rules: Iterable[str]) -> str:
    """For cells with these values of `step_rule`."""
    distinct = set(rules)
    if len(distinct) > 1:
        return f"{asked_step(dataset)} or less"
    first, _, divisor = distinct.pop().partition("/")
    words = "η capped for stability" if first == "capped" else asked_step(dataset)
    return f"{words} and then divided by {divisor}" if divisor else words
