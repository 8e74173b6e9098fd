"""How the gap grows with 1/ε and with d, in words and tables."""

import math
from collections.abc import Iterator

import pandas as pd

from ulastudy.common.wording import from_to, listed, number, span, whole_span
from ulastudy.datasets.routes import ROUTE_NAMES, ROUTE_SUFFIXES, with_routes
from ulastudy.datasets.tidy import Datasets, Row, table_of
from ulastudy.experiments.covariance.step_words import step_words
from ulastudy.experiments.findings import Finding, Rank, Table
from ulastudy.experiments.trends import (
    NEGLIGIBLE_SLOPE,
    Side,
    by_side,
    fitted_range,
    measured,
    trends,
    with_prediction,
)

_TERMS = {"slope_epsilon": "log(1/ε)", "slope_d": "log d"}
# For each response of fits.nc: its name, and the slopes of Paper A's bounds in the two terms.
_RESPONSES = {
    "gap": ("gap", "1 and 1"),
    "log_cost_ula": ("log cost of one chain", "4 and 3"),
    "log_cost_ep": ("log cost of parallel chains", "about 4 and 3"),
    "log_time_ula": ("log η·cost of one chain", "2 and 1"),
    "log_time_ep": ("log η·cost of parallel chains", "about 2 and 1"),
}
_AGAINST_PAPER = {
    Side.BELOW: "below the paper's 1",
    Side.CLOSE: f"within {NEGLIGIBLE_SLOPE} of the paper's 1",
    Side.UNCLEAR: "not clearly different from the paper's 1",
    Side.ABOVE: "above the paper's 1",
}
_SLOPES_NOTE = (
    "A slope of 1 in log(1/ε) means that the gap gains 1 whenever ε shrinks by a factor e. The "
    "ratio of the costs that Paper A prescribes has slope 1 in both log(1/ε) and log d. A "
    "predicted slope follows from the rates at which the target's chains settle."
)
_FITS_NOTE = (
    "Each response is regressed on log(1/ε) and log d, apart for each route and step-size rule. "
    "The slopes of a log cost are its exponents. The residual is a root mean square."
)


def fits_of(datasets: Datasets) -> Iterator[Row]:
    """Every fit that has a slope, under the same keys on both routes, and with its `gaps`."""
    cells = with_routes(table_of(datasets["complexity"], "status"))
    for route, suffix in ROUTE_SUFFIXES.items():
        for stored in table_of(datasets["fits"], f"residual{suffix}").to_dict("records"):
            fit = {key: stored[key] for key in ("target", "step_rule", "response")}
            fit |= {key.replace(suffix, ""): stored[key] for key in stored if _is_of(key, route)}
            own = cells[(cells["target"] == fit["target"]) & cells[f"gap{suffix}"].notna()]
            own = own if route == "limit" else own[own["route"] == route]
            own = own[own["step_rule"] == fit["step_rule"]]
            fit = _whole_range(own) | fit
            inside = own["epsilon"].between(fit["epsilon_to"], fit["epsilon_from"])
            inside &= own["d"].between(fit["d_from"], fit["d_to"])
            yield fit | {"route": route, "gaps": own[inside][f"gap{suffix}"]}


def _is_of(variable: str, route: str) -> bool:
    return (ROUTE_SUFFIXES["limit"] in variable) == (route == "limit")


def _whole_range(cells: pd.DataFrame) -> Row:
    """Format 1 lets a fit go without its range, if it took in all its cells."""
    return {
        "epsilon_from": cells["epsilon"].max(),
        "epsilon_to": cells["epsilon"].min(),
        "d_from": cells["d"].min(),
        "d_to": cells["d"].max(),
        "bent": 0,
    }


def main_fits(datasets: Datasets) -> dict[str, Row]:
    """For each target, the fit of the gap that says most about small ε and large d."""

    def worth(fit: Row) -> tuple[int, bool, float]:
        return len(_slopes_in(fit)), fit["route"] == "limit", fit["cells"]

    fits = [fit for fit in fits_of(datasets) if fit["response"] == "gap"]
    best = {fit["target"]: fit for fit in sorted(fits, key=worth)}
    return {name: best[name] for name in datasets["complexity"]["target"].values if name in best}


def _slopes_in(fit: Row) -> list[str]:
    return [name for name in _TERMS if not math.isnan(fit[name])]


def _epsilons(fit: Row) -> str:
    return from_to(number(fit["epsilon_from"]), number(fit["epsilon_to"]))


def _dimensions(fit: Row) -> str:
    return whole_span([fit["d_from"], fit["d_to"]])


def _range(fit: Row) -> str:
    bend = ", where it still bends" if fit["bent"] == 1 else ""
    return f"ε = {_epsilons(fit)} and d = {_dimensions(fit)}{bend}"


def _conditions(datasets: Datasets, fit: Row) -> str:
    return f"{ROUTE_NAMES[fit['route']]}, {step_words(datasets['fits'], [fit['step_rule']])}"


def _change(slope: str, fits: list[Row]) -> str:
    if slope == "slope_d":
        return f"As d rises {fitted_range(map(_dimensions, fits))}"
    return f"As ε shrinks {fitted_range(map(_epsilons, fits))}"


def growth(datasets: Datasets) -> Iterator[Finding]:
    fits = main_fits(datasets)
    bounded = set(table_of(datasets["complexity"], "gap_predicted")["target"])
    for name in _TERMS:
        having = {target: fit for target, fit in fits.items() if name in _slopes_in(fit)}
        slopes = {target: measured(fit, name) for target, fit in having.items()}
        if not slopes:
            continue
        text = f"{_change(name, list(having.values()))}, the gap {trends(slopes)}."
        if comparable := {target: slopes[target] for target in slopes if target in bounded}:
            text += f" Its slope in {_TERMS[name]} is {by_side(comparable, 1, _AGAINST_PAPER)}."
        yield Finding(text, "gap", Rank.ANSWER)


def sentence(datasets: Datasets, fit: Row) -> str:
    slopes = listed(f"{with_prediction(fit, name)} in {_TERMS[name]}" for name in _slopes_in(fit))
    return (
        f"On {fit['target']}, the gap is {span(fit['gaps'])} over {_range(fit)}, with slope "
        f"{slopes} ({_conditions(datasets, fit)})."
    )


def _slope_columns(fit: Row) -> Row:
    shown = {name: with_prediction(fit, name) for name in _slopes_in(fit)}
    columns = {f"slope in {term}": shown.get(name, "") for name, term in _TERMS.items()}
    return columns | {"fitted over": _range(fit)}


def tables(datasets: Datasets) -> Iterator[Table]:
    main = [
        {"target": target, **_slope_columns(fit), "gap there": span(fit["gaps"])}
        | {"route and step size": _conditions(datasets, fit)}
        for target, fit in main_fits(datasets).items()
    ]
    yield Table("How fast the gap grows", _SLOPES_NOTE, pd.DataFrame(main), Rank.ANSWER)

    rows = []
    for fit in fits_of(datasets):
        response, bounds = _RESPONSES[fit["response"]]
        rows.append(
            {"target": fit["target"], "response": response, **_slope_columns(fit)}
            | {"slopes of the bounds": bounds, "route and step size": _conditions(datasets, fit)}
            | {"cells": fit["cells"], "residual": fit["residual"]}
        )
    yield Table("All fits", _FITS_NOTE, pd.DataFrame(rows))
