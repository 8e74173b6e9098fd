"""The gap at large d, in words."""

from collections.abc import Iterator

import pandas as pd
import xarray as xr

from ulastudy.common.status import Status
from ulastudy.common.wording import counted, number, whole_span
from ulastudy.datasets.tidy import Datasets, Row, table_of
from ulastudy.experiments.findings import Finding, Rank, Table
from ulastudy.experiments.trends import fitted_range, measured, trends, with_prediction

TITLE = "The gap in very high dimensions"
QUESTION = (
    "Each parallel chain pays for its own burn-in, so the gap can grow with d if chains take "
    "longer to settle as d grows. We follow four cases. Two are the standard Gaussian, started "
    "from its mode or from a start that is too wide in one direction (spiked). The ridge and the "
    "lever start from their modes, and are built so that one direction has to wait for the others. "
    "Predicted slopes are those that the rates of settling give as d → ∞."
)
_NAMES = {"gaussian_mode": "the standard Gaussian", "gaussian_spiked": "the spiked Gaussian"}
_NAMES |= {"ridge": "the ridge", "lever": "the lever"}
_FORMAT_1_LEAST_D = 1000  # of a fit that does not record its range
# The findings tell of this gap, since the step size's bias has no share in its rise.
_SMALL_STEP, _SMALL_STEP_CONDITIONS = "gap_small_step_slope", "by the limit law, as η → 0"
_SLOPES = {
    "slope": "burn-in time",
    _SMALL_STEP: "gap as η → 0",
    "gap_slope": "gap at η ≤ ε/2",
}
_TABLE_NOTE = (
    "The burn-in time is η times the burn-in m that parallel chains need. Gaps are by the limit "
    "law. For η ≤ ε/2, the step ε/2 is halved until its bias is at most ε/2. What is left of that "
    "bias moves the gap too. The ratio of the costs that Paper A prescribes has slope 1."
)


def _fits(dataset: xr.Dataset, slope: str) -> list[Row]:
    """One for each case and ε, with the `ends` of its range in d."""
    fits: list[Row] = table_of(dataset, slope).to_dict("records")
    large = [d for d in dataset["d"].values if d >= _FORMAT_1_LEAST_D]
    for fit in fits:
        recorded = f"{slope}_d_from" in fit
        fit["ends"] = [fit[f"{slope}_d_from"], fit[f"{slope}_d_to"]] if recorded else large
    return fits


def _at_smallest_epsilon(fits: list[Row]) -> list[Row]:
    return [fit for fit in fits if fit["epsilon"] == min(each["epsilon"] for each in fits)]


def _trends(fits: list[Row], slope: str, quantity: str) -> str:
    found = trends({_NAMES[fit["case"]]: measured(fit, slope) for fit in fits})
    dimensions = fitted_range(whole_span(fit["ends"]) for fit in fits)
    where = f"At large d and ε = {number(fits[0]['epsilon'])}"
    return f"{where}, as d rises {dimensions}, {quantity} {found}"


def _slope(fit: Row, slope: str) -> str:
    bend = ", where it still bends" if fit.get(f"{slope}_bent") == 1 else ""
    return f"{with_prediction(fit, slope)} over d = {whole_span(fit['ends'])}{bend}"


def findings(datasets: Datasets) -> Iterator[Finding]:
    times = _at_smallest_epsilon(_fits(datasets["burn_in"], "slope"))
    gaps = _at_smallest_epsilon(_fits(datasets["burn_in"], _SMALL_STEP))
    if gaps:
        text = _trends(gaps, _SMALL_STEP, "the gap")
        yield Finding(f"{text} ({_SMALL_STEP_CONDITIONS}).", "burn_in", Rank.ANSWER)
    for fit in gaps:
        text = f"On {_NAMES[fit['case']]}, the gap's slope in log d is {_slope(fit, _SMALL_STEP)}"
        yield Finding(f"{text} ({_SMALL_STEP_CONDITIONS}).", "burn_in")
    if times:
        text = _trends(times, "slope", "the time that parallel chains take to settle")
        yield Finding(f"{text}.", "burn_in", Rank.DETAIL if gaps else Rank.ANSWER)
    else:
        text = "No case has results at two large values of d, so no slope in log d was fitted."
        yield Finding(text, "burn_in", Rank.LEADING)


def limits(datasets: Datasets) -> Iterator[str]:
    statuses = table_of(datasets["burn_in"], "gap_status")
    if statuses.empty:  # format 1 may hold burn-in times alone
        return
    if (statuses["gap_status"] == Status.OK).any():
        yield "No gap in very high dimensions was simulated: all of them rest on the limit law."
    timed = statuses[statuses["status"] == Status.OK]["gap_status"]
    for status, count in timed[timed != Status.OK].value_counts().items():
        cells = f"{count} of its {counted(len(statuses), 'cell')}"
        yield f"The section `burn_in` has a burn-in time but no gap in {cells} ({status})."


def tables(datasets: Datasets) -> Iterator[Table]:
    rows = [
        {
            "case": _NAMES[fit["case"]],
            "ε": fit["epsilon"],
            "quantity": quantity,
            "slope in log d": _slope(fit, slope),
        }
        for slope, quantity in _SLOPES.items()
        for fit in _fits(datasets["burn_in"], slope)
    ]
    yield Table("All slopes in log d", _TABLE_NOTE, pd.DataFrame(rows))
