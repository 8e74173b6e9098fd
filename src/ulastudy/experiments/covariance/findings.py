"""The covariance experiment in words and tables."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ulastudy.common.status import Status
from ulastudy.datasets.tidy import Datasets, table_of
from ulastudy.experiments.analysis import Table, censored_cells, interval, span

_FITS_NOTE = (
    "Each response is regressed on log(1/ε) and log d. For log costs the slopes are exponents, "
    "which the paper's bounds put at 4 and 3; for log times η·cost, at 2 and 1. The residual is a "
    "root mean square."
)


def findings(datasets: Datasets) -> list[str]:
    return [*_gaps(datasets), *_recipes(datasets)]


def _gaps(datasets: Datasets) -> Iterator[str]:
    cells, fits = table_of(datasets["complexity"], "gap"), table_of(datasets["fits"], "cells")
    if cells.empty:
        yield (
            "No cell gave a gap."
            if datasets["complexity"].sizes["epsilon"]
            else "Errors only: no epsilon was given."
        )
        return
    for target, rows in cells.groupby("target", sort=False):
        measured = (
            interval(rows.iloc[0], "gap")
            if len(rows) == 1
            else f"{span(rows['gap'])} over {len(rows)} cells"
        )
        line = f"{target}: gap {measured} (the bounds' ratio: {span(rows['gap_predicted'])})"
        for fit in fits[(fits["target"] == target) & (fits["response"] == "gap")].to_dict(
            "records"
        ):
            terms = {"slope_epsilon": "log(1/ε)", "slope_d": "log d"}
            slopes = [
                f"{interval(fit, name)} in {term}"
                for name, term in terms.items()
                if not math.isnan(fit[name])
            ]
            line += f"; slope {' and '.join(slopes)} (η {fit['step_rule']})" * bool(slopes)
        yield line + "."
    excess = (cells["cost_ula_paper"] / cells["cost_ula"]).dropna()
    if len(excess):
        yield f"Proposition 2 prescribes {span(excess, 2)} times the gradients one chain needed."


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
    rows = table_of(datasets["fits"], "residual").to_dict("records")
    slopes = {"slope in log(1/ε)": "slope_epsilon", "slope in log d": "slope_d"}
    fits = pd.DataFrame(
        {key: row[key] for key in ("target", "step_rule", "response", "cells")}
        | {
            title: "" if pd.isna(row[name]) else interval(row, name)
            for title, name in slopes.items()
        }
        | {"residual": row["residual"]}
        for row in rows
    )
    yield Table("Fits", _FITS_NOTE, fits)


def censored(datasets: Datasets) -> Iterator[tuple[str, str, str]]:
    """errors.nc has no status, and marks a divergence by infinite errors."""
    yield from censored_cells(datasets)
    infinite = (datasets["errors"][["error_ula", "error_ep"]] == np.inf).any(("m", "n", "N"))
    for place, diverged in (infinite["error_ula"] | infinite["error_ep"]).to_series().items():
        if diverged:
            yield "errors", "target={}, d={}, eta={}".format(*place), Status.DIVERGED
