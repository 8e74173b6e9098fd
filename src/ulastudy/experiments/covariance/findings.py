"""The covariance experiment in words."""

import math
from collections import Counter
from collections.abc import Iterator

import pandas as pd
import xarray as xr

from ulastudy.common.wording import (
    counted,
    from_to,
    interval,
    listed,
    number,
    percent,
    span,
    whole_span,
)
from ulastudy.datasets.routes import by_route, with_routes
from ulastudy.datasets.tidy import Datasets, Row, table_of
from ulastudy.experiments.covariance import slope_findings
from ulastudy.experiments.covariance.step_words import asked_step, reduced_steps, step_words
from ulastudy.experiments.findings import Finding, Rank, Table
from ulastudy.experiments.trends import Side, joined, measured, side_of

TITLE = "One long chain against many parallel ones"
QUESTION = (
    "In each cell we find the fewest gradients with which each estimator reaches ε, both at the "
    "same step size. A burn-in and a sample size count only if all larger ones succeed too, "
    "because two biases can cancel by luck."
)
_WINNERS = {
    Side.ABOVE: "one chain needs fewer gradients than parallel chains",
    Side.BELOW: "parallel chains need fewer gradients than one chain",
    Side.UNCLEAR: "the two estimators are too close to call",
}


def _answered(dataset: xr.Dataset) -> pd.DataFrame:
    """The cells that have a gap."""
    return with_routes(table_of(dataset, "gap"))


def _conditions(dataset: xr.Dataset, cells: pd.DataFrame) -> str:
    return f"{by_route(cells)}, {step_words(dataset, cells['step_rule'])}"


def _extent(cells: pd.DataFrame) -> str:
    epsilons = from_to(number(cells["epsilon"].max()), number(cells["epsilon"].min()))
    return f"ε = {epsilons} and d = {whole_span(cells['d'])}"


def findings(datasets: Datasets) -> Iterator[Finding]:
    dataset = datasets["complexity"]
    cells = _answered(dataset)
    if not dataset.sizes["epsilon"]:
        text = "The study gives no ε, so it measures the estimators' errors but no gap."
        yield Finding(text, "error_budget", Rank.ANSWER)
    elif cells.empty:
        yield Finding("No cell gave a gap, so the study names no winner.", "gap", Rank.ANSWER)
    else:
        yield Finding(_winners(cells), "gap", Rank.ANSWER)
        yield Finding(_level(dataset, cells), "gap", Rank.ANSWER)
        yield from slope_findings.growth(datasets)
        yield from _targets(datasets, cells)
        yield from _parallel_wins(dataset, cells)
        yield from _closed_form(dataset, cells)
        yield from _costs(dataset, cells)
    yield from _recipes(dataset)


def _winners(cells: pd.DataFrame) -> str:
    sides = Counter(side_of(measured(cell, "gap"), 1) for cell in cells.to_dict("records"))
    if len(cells) == 1:
        return f"On {cells['target'].iloc[0]} at {_extent(cells)}, {_WINNERS[next(iter(sides))]}."
    if len(sides) == 1:
        return f"In all {len(cells)} cells with a result, {_WINNERS[next(iter(sides))]}."
    clauses = [f"{_WINNERS[side]} in {count}" for side, count in sides.most_common()]
    return f"Of {len(cells)} cells with a result, {joined(clauses)}."


def _gap(cells: pd.DataFrame) -> str:
    if len(cells) == 1:
        return f"the gap is {interval(cells.iloc[0], 'gap')}"
    return f"the gap is {span(cells['gap'])}"


def _level(dataset: xr.Dataset, cells: pd.DataFrame) -> str:
    where = "There" if len(cells) == 1 else f"Over {_extent(cells)},"
    text = f"{where} {_gap(cells)} ({_conditions(dataset, cells)})."
    bounded = cells.dropna(subset="gap_predicted")
    if bounded.empty:
        return f"{text} Paper A's bounds do not apply, since α or β was only measured."
    scope = "" if len(bounded) == len(cells) else ", where it applies"
    ratio = span(bounded["gap_predicted"])
    return f"{text} The ratio of the costs that Paper A prescribes is {ratio}{scope}."


def _targets(datasets: Datasets, cells: pd.DataFrame) -> Iterator[Finding]:
    """Its slopes if it has any, and otherwise its gap."""
    fits = slope_findings.main_fits(datasets)
    for target, own in cells.groupby("target", sort=False):
        if target in fits:
            text = slope_findings.sentence(datasets, fits[target])
            yield Finding(text, "gap", Rank.LEADING, in_a_table=True)
        elif len(own) < len(cells):  # else the answer has said it all
            conditions = _conditions(datasets["complexity"], own)
            text = f"On {target}, {_gap(own)} at {_extent(own)} ({conditions})."
            yield Finding(text, "gap", Rank.LEADING)


def _parallel_wins(dataset: xr.Dataset, cells: pd.DataFrame) -> Iterator[Finding]:
    wins = cells[cells["gap_high"] < 1]
    if 0 < len(wins) < len(cells):
        yield Finding(
            f"Parallel chains clearly win only on {listed(wins['target'].unique())}, at "
            f"{_extent(wins)} ({_conditions(dataset, wins)}).",
            "gap",
        )


def _closed_form(dataset: xr.Dataset, cells: pd.DataFrame) -> Iterator[Finding]:
    if "gap_closed_form" not in cells:  # format 1 may go without it
        return
    for target, own in cells.dropna(subset="gap_closed_form").groupby("target", sort=False):
        finest = own[own["epsilon"] == own["epsilon"].min()]
        closed_form = span(finest["gap_closed_form"])
        yield Finding(
            f"On {target} at {_extent(finest)}, {_gap(finest)} ({_conditions(dataset, finest)}). "
            f"The closed form for a Gaussian of variance v is ½ log(v/η), or ½ log(2/ε) at v = 1 "
            f"and η = ε/2. It gives {closed_form}.",
            "gap",
        )


def _costs(dataset: xr.Dataset, cells: pd.DataFrame) -> Iterator[Finding]:
    yield Finding(
        f"One chain needs {span(cells['cost_ula'], 2)} gradients, and parallel chains need "
        f"{span(cells['cost_ep'], 2)} ({_conditions(dataset, cells)}).",
        "complexity",
    )
    bounded = cells.dropna(subset="cost_ula_paper")
    if len(bounded):
        excess = span(bounded["cost_ula_paper"] / bounded["cost_ula"], 2)
        yield Finding(
            f"At its own step size, Paper A's Proposition 2 prescribes {excess} times the "
            f"gradients that one chain needs at ours ({_conditions(dataset, bounded)}).",
            "complexity",
            Rank.LEADING,
        )
    yield Finding(_processors(cells["parallel_wins_from"]), "complexity")
    yield Finding(
        f"One chain spends at most {percent((cells['m_ula'] / cells['cost_ula']).max())} of its "
        f"gradients on its burn-in. Each parallel chain drops {span(cells['m_ep'], 2)} iterates "
        "to keep one.",
        "error_planes",
    )


def _processors(fewest: pd.Series) -> str:
    """`fewest` is infinite where no number of processors is enough."""
    enough = fewest[fewest < math.inf]
    if enough.empty:
        return "One chain finishes first, however many processors the parallel chains have."
    where = "every cell" if len(enough) == len(fewest) else f"{len(enough)} of {len(fewest)} cells"
    processors = counted(int(enough.max()), "processor")
    return f"Given {processors}, parallel chains finish before one chain does in {where}."


def _recipes(dataset: xr.Dataset) -> Iterator[Finding]:
    for name, proposition in ("recipe_ula", "Proposition 2"), ("recipe_ep", "Proposition 3"):
        for row in table_of(dataset, name).to_dict("records"):
            error, low, high = (number(value, 2) for value in measured(row, name))
            yield Finding(
                f"On {row['target']} at d = {row['d']}, following {proposition} for "
                f"ε = {number(row['epsilon_absolute'])} gives an error whose 1 − δ quantile is "
                f"{error} [{low}, {high}].",
                "complexity",
                Rank.LEADING,
            )


def limits(datasets: Datasets) -> Iterator[str]:
    dataset = datasets["complexity"]
    cells = _answered(dataset)
    if cells.empty:
        return
    simulated, by_law = (cells[cells["route"] == route] for route in ("simulation", "limit"))
    routes = "No gap was simulated."
    if len(simulated):
        routes = f"Simulation gave {counted(len(simulated), 'gap')}, at {_extent(simulated)}."
    if len(by_law):
        routes += (
            f" The limit law gave {counted(len(by_law), 'gap')}, at {_extent(by_law)}. It is "
            "an approximation, which can be checked only where simulation reaches."
        )
    yield routes

    unit = "absolute" if dataset.attrs["epsilon_unit"] == "1" else "a share of ‖Cov π‖"
    reduced = reduced_steps(cells["step_rule"])
    exceptions = f", capped or halved in {counted(reduced, 'cell')}" if reduced else ""
    yield (
        f"Both estimators ran with {asked_step(dataset)}{exceptions}. The gap's level depends on "
        f"that choice, and another can change the winner. Here δ = {number(dataset.attrs['delta'])}"
        f", and ε is {unit}."
    )
    objections = cells[cells["paper_objection"] != ""]
    for objection, own in objections.groupby("paper_objection", sort=False):
        targets = listed(own["target"].unique())
        yield (
            f"Paper A's Propositions 2 and 3 do not apply to {counted(len(own), 'cell')} of "
            f"{targets} ({objection})."
        )


def tables(datasets: Datasets) -> Iterator[Table]:
    yield from slope_findings.tables(datasets)
    dataset = datasets["complexity"]
    rows = [_cell_row(dataset, cell) for cell in _answered(dataset).to_dict("records")]
    yield Table("Every gap", "Costs are in gradients.", pd.DataFrame(rows))


def _cell_row(dataset: xr.Dataset, cell: Row) -> Row:
    return {
        "target": cell["target"],
        "d": cell["d"],
        "ε": cell["epsilon"],
        "gap": interval(cell, "gap"),
        "ratio of the prescribed costs": cell["gap_predicted"],
        "cost of one chain": cell["cost_ula"],
        "cost of parallel chains": cell["cost_ep"],
        "route": cell["route"],
        "step size": step_words(dataset, [cell["step_rule"]]),
    }
