"""What pooling a few chains buys, in words."""

from collections.abc import Iterator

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


def findings(datasets: Datasets) -> Iterator[Finding]:
    dataset = datasets["frontier"]
    costs = table_of(dataset, "cost")
    for target in dataset["target"].values:
        rows = costs[costs["target"] == target]
        if "ula" not in rows["scheme"].values or len(rows) == 1:
            yield Finding(f"On {target}, too few schemes have a result to compare.", "frontier")
            continue
        single = rows[rows["scheme"] == "ula"].iloc[0]
        cheap = rows[rows["cost"] <= (1 + _EXTRA_COST) * single["cost"]]
        best = cheap.loc[cheap["sequential_steps"].idxmin()]
        price = f"at most {percent(_EXTRA_COST)} more gradients"
        if best["scheme"] == "ula":
            outcome = f"no scheme finishes sooner than one chain for {price}"
        else:
            speed_up = number(single["sequential_steps"] / best["sequential_steps"], 2)
            chains = whole(best["chains"])
            outcome = f"{chains} chains finish {speed_up} times sooner than one, for {price}"
        yield Finding(
            f"On {target} at d = {whole(single['d'])} and ε = {number(dataset.attrs['epsilon'])}, "
            f"{outcome} ({by_route(rows)}, η = {number(single['eta'])}).",
            "frontier",
            Rank.LEADING,
        )
