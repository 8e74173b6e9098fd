"""The covariance experiment in words and tables."""

import math
from collections.abc import Iterator

import pandas as pd
import xarray as xr

from ulastudy.common.wording import interval, span
from ulastudy.datasets.routes import ROUTE_NAMES, ROUTE_SUFFIXES, with_routes
from ulastudy.datasets.tidy import Datasets, table_of
from ulastudy.experiments.findings import Finding, Rank, Table

_TERMS = {"slope_epsilon": "log(1/ε)", "slope_d": "log d"}
_FITS_NOTE = (
    "Each response is regressed on log(1/ε) and log d. For log costs the slopes are exponents, "
    "which the paper's bounds put at 4 and 3; for log times η·cost, at 2 and 1. The residual is a "
    "root mean square."
)


def findings(datasets: Datasets) -> list[Finding]:
    return [Finding(text, "gap", Rank.LEADING) for text in (*_gaps(datasets), *_recipes(datasets))]


def _gaps(datasets: Datasets) -> Iterator[str]:
    if not datasets["complexity"].sizes["epsilon"]:
        yield "Errors only: no epsilon was given."
        return
    cells, fits = with_routes(table_of(datasets["complexity"], "status")), datasets["fits"]
    for target, rows in cells.groupby("target", sort=False):
        for route, suffix in ROUTE_SUFFIXES.items():
            own = rows[rows["route"] == route] if route == "simulation" else rows
            if len(own := own.dropna(subset=f"gap{suffix}")):
                slopes = "".join(_slopes(fits.sel(target=[target], response=["gap"]), suffix))
                ratio = "Paper A's bounds do not apply"
                if len(predicted := own["gap_predicted"].dropna()):
                    ratio = f"the bounds' ratio: {span(predicted)}"
                yield f"{target}, {ROUTE_NAMES[route]}: gap {_gap(own, suffix)} ({ratio}){slopes}."
    if cells["gap"].isna().all():
        yield "No cell gave a gap."
    for route, rows in cells.groupby("route", sort=False):
        if len(excess := (rows["cost_ula_paper"] / rows["cost_ula"]).dropna()):
            needed = f"the gradients that one chain needed ({ROUTE_NAMES[route]})"
            yield f"Proposition 2 prescribes {span(excess, 2)} times {needed}."


def _gap(cells: pd.DataFrame, suffix: str) -> str:
    if len(cells) == 1:
        return interval(cells.iloc[0], f"gap{suffix}")
    return f"{span(cells[f'gap{suffix}'])} over {len(cells)} cells"


def _slopes(fits: xr.Dataset, suffix: str) -> Iterator[str]:
    for fit in table_of(fits, "cells").to_dict("records"):
        known = {name: term for name, term in _TERMS.items() if not math.isnan(fit[name + suffix])}
        if slopes := [f"{interval(fit, name + suffix)} in {term}" for name, term in known.items()]:
            yield f"; slope {' and '.join(slopes)} (η {fit['step_rule']})"


def _recipes(datasets: Datasets) -> Iterator[str]:
    for name, number in ("recipe_ula", 2), ("recipe_ep", 3):
        for row in table_of(datasets["complexity"], name).to_dict("records"):
            error = "{:.2g} [{:.2g}, {:.2g}]".format(
                *(row[name + e] for e in ("", "_low", "_high"))
            )
            yield (
                f"{row['target']}, d = {row['d']}: following Proposition {number} for "
                f"ε = {row['epsilon_absolute']:g} gave an error quantile of {error}."
            )


def tables(datasets: Datasets) -> Iterator[Table]:
    rows = []
    for route, suffix in ROUTE_SUFFIXES.items():
        for fit in table_of(datasets["fits"], f"residual{suffix}").to_dict("records"):
            row = {"route": route} | {key: fit[key] for key in ("target", "step_rule", "response")}
            for name, term in _TERMS.items():
                known = not math.isnan(fit[name + suffix])
                row[f"slope in {term}"] = interval(fit, name + suffix) if known else ""
            rows.append(row | {key: fit[key + suffix] for key in ("cells", "residual")})
    yield Table("Fits", _FITS_NOTE, pd.DataFrame(rows))
