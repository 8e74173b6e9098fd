"""Paper B's bounds against the measurements, in words."""

from collections.abc import Iterator

import numpy as np

from ulastudy.common.status import Status
from ulastudy.common.wording import counted, listed, number, span
from ulastudy.datasets.tidy import Datasets, table_of
from ulastudy.experiments.findings import Finding, Rank
from ulastudy.experiments.trends import joined

TITLE = "How far the iterates stray"
QUESTION = (
    "Paper B gives a radius about the mode that an iterate leaves with probability at most δ. The "
    "tail is sub-Gaussian if the potential is strongly convex, and sub-exponential if it is only "
    "convex. The proofs bound the mean of a Lyapunov function Φ, which grows about exponentially "
    "with the distance from the mode. We measure both, over many independent chains."
)


def findings(datasets: Datasets) -> Iterator[Finding]:
    yield from _radii(datasets)
    yield from _lyapunov(datasets)
    rates = datasets["tightness"]
    miss = float(np.abs(rates["decay_rate"] / rates["decay_rate_predicted"] - 1).max())
    yield Finding(
        "In one dimension, take a Huber potential, which rises with slope β far from the mode, and "
        "gradient noise of standard deviation σ. The rate at which the chain's tail decays differs "
        f"from β/(1 + ησ²/2) by a relative {number(miss, 1)} at most.",
        "tightness",
    )


def _radii(datasets: Datasets) -> Iterator[Finding]:
    settled = table_of(datasets["tails"], "radius_stationary")
    settled = settled[settled["status"] == Status.OK]
    if settled.empty:
        yield Finding("No radius of settled chains was measured.", "radius", Rank.ANSWER)
        return
    for target, rows in settled.groupby("target", sort=False):
        rarest = rows[rows["delta"] == rows["delta"].min()]
        yield Finding(
            f"On {target}, a share {number(rarest['delta'].iloc[0])} of the settled chains lies "
            f"beyond a radius of {span(rarest['radius_stationary'])}, over the "
            f"{counted(len(rarest), 'choice')} of d, η and gradient noise.",
            "survival",
        )
    bounded = settled.dropna(subset="radius_stationary_bound")
    slacks = [
        f"{span(rows['radius_stationary_bound'] / rows['radius_stationary'], 2)} times the "
        f"measured ones on {listed(rows['target'].unique())} ({tail} tails)"
        for tail, rows in bounded.groupby("tail")
    ]
    text = "Paper B's radii apply to none of the settled chains that were measured."
    if slacks:
        text = f"Paper B's radii for settled chains are {joined(slacks)}."
    yield Finding(text, "radius", Rank.ANSWER)


def _lyapunov(datasets: Datasets) -> Iterator[Finding]:
    table = table_of(datasets["tails"], "lyapunov").dropna(subset="lyapunov_bound")
    table = table[table["lyapunov"] > 0]  # at the start, both sides are 0
    if len(table):
        slack = span(table["lyapunov_bound"] / table["lyapunov"], 2)
        text = f"Along the chains, Paper B's bound on log EΦ is {slack} times the measured value."
        if (table["lyapunov_bound"] < table["lyapunov"]).any():
            text += " The table of statements says whether noise explains a ratio below 1."
        yield Finding(text, "lyapunov")
