"""The `agreement` section."""

from typing import NamedTuple

from ulastudy.experiments.covariance.comparison import Comparison
from ulastudy.experiments.covariance.law_jobs import Solution
from ulastudy.experiments.covariance.settings import ReusesCovariance
from ulastudy.experiments.settings import Design
from ulastudy.runner.job import Job


class Pair(NamedTuple):
    """A simulated cell, and the limit law's answer at each of its ε, however large."""

    comparison: Comparison
    solutions: dict[float, Solution]


class Agreement(ReusesCovariance):
    """The limit law beside the covariance experiment's simulations, at every ε."""

    datasets = figures = ("agreement",)

    def cells(self, design: Design) -> list[Pair]:
        return [
            Pair(each, {epsilon: each.solution(epsilon) for epsilon in each.epsilons})
            for each in self.simulated(design)
        ]

    def jobs(self, cells: list[Pair]) -> list[Job]:
        return [
            job for each in cells for job in (*each.comparison.shard_jobs, *each.solutions.values())
        ]
