"""What pooling a few chains buys, in words."""

from collections.abc import Iterator

import pandas as pd

from ulastudy.common.wording import number, percent, whole
from ulastudy.datasets.routes import by_route
from ulastudy.datasets.tidy import Datasets, table_of
from ulastudy.experiments.findings import Finding, Rank

TITLE = "Trading gradients for waiting time"
QUESTION = (
    "One chain must take all its steps in turn, while separate chains can run at the same time. "
    "Between the two estimators lies a third, which pools the iterates of K chains. How much "
    "sooner does it finish, given a processor for each chain, and what does that cost in "
    "gradients?"
)
_EXTRA_COST = 0.25  # the share of one chain's gradients that a finding will pay for speed
PRICE = f"at most {percent(_EXTRA_COST)} more gradients"


def single_and_quickest(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series] | None:
    """Of one target's schemes: one chain, and the quickest at that price, if there is a choice."""
    if "ula" not in rows["scheme"].values or len(rows) == 1:
        return None
    single = rows[rows["scheme"] == "ula"].iloc[0]
    cheap = rows[rows["cost"] <= (1 + _EXTRA_COST) * single["cost"]]
    return single, cheap.iloc[cheap["sequential_steps"].argmin()]


def findings(datasets: Datasets) -> Iterator[Finding]:
    dataset = datasets["frontier"]
    costs = table_of(dataset, "cost")
    for target in dataset["target"].values:
        rows = costs[costs["target"] == target]
        if (pair := single_and_quickest(rows)) is None:
            yield Finding(f"On {target}, too few schemes have a result to compare.", "frontier")
            continue
        single, best = pair
        if best["scheme"] == "ula":
            outcome = f"no scheme finishes sooner than one chain for {PRICE}"
        else:
            speed_up = number(single["sequential_steps"] / best["sequential_steps"], 2)
            chains = whole(best["chains"])
            outcome = f"{chains} chains finish {speed_up} times sooner than one, for {PRICE}"
        yield Finding(
            f"On {target} at d = {whole(single['d'])} and ε = {number(dataset.attrs['epsilon'])}, "
            f"{outcome} ({by_route(rows)}, η = {number(single['eta'])}).",
            "frontier",
            Rank.LEADING,
        )
