"""The rule that gives a cell its step size, on either route."""

from collections.abc import Iterator
from typing import NamedTuple

from ulastudy.complexity.cell import Cell
from ulastudy.theory.paper_a import recipe_step_size

_CAP = 0.9  # of 1/β, below which Paper A's bounds hold
_LOOSE_BETA = 10  # times the curvature that π meets: a larger β says nothing about stability
_HALVINGS = 30  # enough for gradient noise whose variance is 10⁸ times the curvature


class StepSize(NamedTuple):
    value: float
    rule: str  # listed, paper, proportional or capped; then /2, /4, … if it was halved


def is_loose(beta: float, curvature: float) -> bool:
    return beta > _LOOSE_BETA * curvature


def step_sizes(cell: Cell, covariance_norm: float, curvature: float) -> Iterator[StepSize]:
    """Those to try in turn, until `is_too_large` no longer says so."""
    target, epsilon = cell.subject.target, cell.absolute_epsilon(covariance_norm)
    if cell.step_size:
        yield StepSize(cell.step_size, "listed")
    elif not cell.eta_ratio:
        yield StepSize(recipe_step_size(target.alpha, target.beta, target.d, epsilon), "paper")
    else:
        # π's draws may meet more curvature than a β that was only measured.
        stiffest = curvature if is_loose(target.beta, curvature) else max(target.beta, curvature)
        cap = _CAP / stiffest
        wanted = cell.eta_ratio * epsilon
        # Rounded, so that cells whose references differ in the last digit share a coordinate.
        first = float(f"{min(wanted, cap):.10g}")
        rule = "capped" if cap < wanted else "proportional"
        yield StepSize(first, rule)
        for halvings in range(1, _HALVINGS):
            yield StepSize(first / 2**halvings, f"{rule}/{2**halvings}")


def is_too_large(cell: Cell, bias: float, epsilon: float) -> bool:
    """An `auto` η is halved while its discretisation bias exceeds ε/2."""
    return bool(cell.eta_ratio) and bias > epsilon / 2
