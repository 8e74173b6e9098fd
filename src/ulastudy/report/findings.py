"""Sentences computed from a study's datasets."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ulastudy.analysis.tidy import table_of
from ulastudy.status import Status

Datasets = Mapping[str, xr.Dataset]


def findings(datasets: Datasets, claims: pd.DataFrame) -> list[str]:
    sections = [
        ("complexity", _gaps),
        ("complexity", _recipes),
        ("burn_in", _burn_in),
        ("frontier", _frontier),
        ("sensitivity", _sensitivity),
        ("tails", _tails),
    ]
    lines = [line for name, tell in sections if name in datasets for line in tell(datasets)]
    return [*lines, *_verdicts(claims)]


def censored(datasets: Datasets) -> pd.DataFrame:
    """Every cell that was asked for but has no result, with the reason."""
    rows = []
    for name, dataset in datasets.items():
        if "status" in dataset:
            for row in table_of(dataset, "status").query("status != 'ok'").to_dict("records"):
                cell = ", ".join(f"{axis}={row[axis]}" for axis in dataset["status"].dims)
                rows.append((name, cell, row["status"]))
    if "errors" in datasets:
        failed = [
            (datasets["errors"][f"error_{name}"] == np.inf).any(("m", size))
            for name, size in (("ula", "n"), ("ep", "N"))
        ]
        for place, diverged in (failed[0] | failed[1]).to_series().items():
            if diverged:
                rows.append(
                    ("errors", "target={}, d={}, eta={}".format(*place), Status.DIVERGED.value)
                )
    return pd.DataFrame(rows, columns=["file", "cell", "status"])


def interval(row: Any, name: str) -> str:
    value, low, high = (round(row[name + end], 2) + 0 for end in ("", "_low", "_high"))
    return f"{value:.2f}" if low == high else f"{value:.2f} [{low:.2f}, {high:.2f}]"


def _span(values: pd.Series, digits: int = 3) -> str:
    return " to ".join(
        dict.fromkeys(f"{value:.{digits}g}" for value in (values.min(), values.max()))
    )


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
            else f"{_span(rows['gap'])} over {len(rows)} cells"
        )
        line = f"{target}: gap {measured} (the bounds' ratio: {_span(rows['gap_predicted'])})"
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
        yield f"Proposition 2 prescribes {_span(excess, 2)} times the gradients one chain needed."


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


def _burn_in(datasets: Datasets) -> Iterator[str]:
    for epsilon, rows in table_of(datasets["burn_in"], "slope").groupby("epsilon"):
        slopes = (f"{row['case']} {interval(row, 'slope')}" for row in rows.to_dict("records"))
        quantity = f"the burn-in time of parallel chains at ε = {epsilon:g}"
        yield f"Slope in log d of {quantity}: {', '.join(slopes)}."


def _frontier(datasets: Datasets) -> Iterator[str]:
    for target, rows in table_of(datasets["frontier"], "cost").groupby("target", sort=False):
        single = rows[rows["scheme"] == "ula"]
        if len(single) and len(rows) > 1:
            cheap = rows[rows["cost"] <= 1.25 * single["cost"].iloc[0]]
            best = cheap.loc[cheap["sequential_steps"].idxmin()]
            speed_up = single["sequential_steps"].iloc[0] / best["sequential_steps"]
            yield (
                f"{target}: within 25% of one chain's gradients, the quickest scheme runs "
                f"{best['chains']:.0f} chain(s) and takes {speed_up:,.0f} times fewer sequential "
                "steps."
            )


def _sensitivity(datasets: Datasets) -> Iterator[str]:
    largest = float(datasets["sensitivity"]["eta_ratio"].max())
    for target, rows in table_of(datasets["sensitivity"], "gap").groupby("target", sort=False):
        views = [
            (rows[rows["offset"] == 0], "eta_over_epsilon", "η/ε"),
            (rows[rows["eta_ratio"] == largest], "offset", "|x₀ − x*|"),
        ]
        parts = []
        for part, axis, label in (view for view in views if len(view[0]) > 1):
            ends = part.iloc[[0, -1]].to_dict("records")
            parts.append(
                " and ".join(f"{end['gap']:.2f} at {label} = {end[axis]:.3g}" for end in ends)
            )
        if not math.isnan(reversal := rows["reverses_at"].iloc[0]):
            parts.append(f"it falls through 1 near |x₀ − x*| = {reversal:.0e}")
        yield f"{target}: the gap is {'; '.join(parts) or _span(rows['gap'])}."


def _tails(datasets: Datasets) -> Iterator[str]:
    table = table_of(datasets["tails"], "radius_stationary").dropna(
        subset="radius_stationary_bound"
    )
    for tail, rows in table[table["status"] == "ok"].groupby("tail"):
        slack = rows["radius_stationary_bound"] / rows["radius_stationary"]
        yield f"Paper B's {tail} radius is {_span(slack)} times the measured one at stationarity."
    rates = datasets["tightness"]
    miss = float(np.abs(rates["decay_rate"] / rates["decay_rate_predicted"] - 1).max())
    yield f"The 1-d Huber chain's tail decays at the rate β/(1 + ησ²/2), to a relative {miss:.0e}."


def _verdicts(claims: pd.DataFrame) -> Iterator[str]:
    if len(claims):
        counts = claims["verdict"].str.split(":").str[0].value_counts()
        violated = "; ".join(claims["statement"][claims["verdict"] == "violated"])
        tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        yield f"Verdicts on {len(claims)} statements: {tally}." + f" Violated: {violated}." * bool(
            violated
        )
