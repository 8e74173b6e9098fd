"""Every figure shows its datasets' values. They are read back from the Matplotlib axes."""

from importlib import import_module
from typing import NamedTuple

import numpy as np
import pytest
import xarray as xr
from helpers import ROOT, analysed, simulate
from matplotlib.collections import LineCollection, PathCollection, PolyCollection, QuadMesh
from matplotlib.colors import to_hex

from ulastudy.datasets.netcdf import read_datasets
from ulastudy.plotting.canvas import Canvas
from ulastudy.plotting.style import Figures
from ulastudy.study.catalogue import EXPERIMENTS

TARGETS = {name: {"start": "mode"} for name in ("gaussian", "logcosh", "huber")}
SIZES = {"ula": "n", "ep": "N"}


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """A small study, for what the stored one is too old to have."""
    design, store = simulate(
        tmp_path_factory.mktemp("fresh"),
        targets={"gaussian": {"family": "gaussian"}},
        covariance={"replicates": 64, "grid": {"d": 2, "epsilon": [0.4, 0.3, 1e-4, 1e-5]}},
        agreement={},
        overshoot={"d": 1, "epsilon": [1e-4, 1e-5]},
    )
    found = (analysed(name, design, store) for name in design.sections)
    return {name: dataset for each in found for name, dataset in each.items()}


@pytest.fixture(scope="module")
def datasets(fresh):
    return fresh | read_datasets((ROOT / "tests/fixtures/format1").glob("*.nc"))


class Series(NamedTuple):
    """What a panel should show: a line or points, with any interval as a band or as bars."""

    panel: int
    line: np.ndarray  # rows of (x, y)
    band: np.ndarray  # likewise, both ends
    legend: str  # how the legend entry or label of its colour begins, if it has one


def points(x, y):
    pairs = np.column_stack([np.ravel(each) for each in xr.broadcast(x, y)]).astype(float)
    return pairs[np.isfinite(pairs).all(axis=1)]


def series(panel, x, data, name, legend="", scale=1):
    ends = [data[name + end] * scale for end in ("_low", "_high") if name + end in data]
    band = np.vstack([np.empty((0, 2)), *(points(x, end) for end in ends)])
    return Series(panel, points(x, data[name] * scale), band, legend)


def by(dimension, data):
    return [(value, data.sel({dimension: value})) for value in data[dimension].values.tolist()]


def complexity(datasets):
    """There is one d, so no panel against d. Paper A's costs are drawn for the first target."""
    for panel, cost in enumerate(["cost_ula", "cost_ep"]):
        for target, data in by("target", datasets["complexity"]):
            yield series(panel, 1 / data["epsilon"], data, cost, target)
        first = datasets["complexity"].sel(target="gaussian")
        yield series(panel, 1 / first["epsilon"], first, f"{cost}_paper", "Paper A")


def gap(datasets):
    for target, data in by("target", datasets["complexity"]):
        yield series(0, 1 / data["epsilon"], data, "gap", target)
    first = datasets["complexity"].sel(target="gaussian")
    yield series(0, 1 / first["epsilon"], first, "gap_predicted", "Paper A")


def agreement(datasets):
    for target, data in by("target", datasets["agreement"]):
        for panel, name in enumerate(["gap_ratio", "cost_ula_ratio", "cost_ep_ratio"]):
            yield series(panel, data["share"], data, name, target)


def cells_shown(datasets):
    """Each target's complexities and errors at the smallest ε."""
    for target, cell in by("target", datasets["complexity"].sel(d=4, epsilon=0.3)):
        yield cell, datasets["errors"].sel(target=target, d=4, eta=cell["eta_used"].item())


def grid_of(errors, estimator):
    """One estimator's errors, without the burn-ins and sizes that only other cells ran."""
    grid = errors[[f"error_{estimator}{end}" for end in ("", "_low", "_high")]]
    return grid.dropna("m", how="all").dropna(SIZES[estimator], how="all")


def error_budget(datasets):
    for panel, (cell, errors) in enumerate(cells_shown(datasets)):
        curves = [("ula", cell["m_ula"], "one chain"), ("ep", cell["m_ep"], "parallel")]
        for estimator, least, legend in [*curves, ("ep", cell["m_ep"] // 2, "parallel")]:
            grid, name = grid_of(errors, estimator), f"error_{estimator}"
            size = grid[SIZES[estimator]]
            start = cell[f"{size.name}_{estimator}"].item() / 12
            run = grid.sel(m=least.item(), method="backfill").sel({size.name: slice(start, None)})
            cost = run["m"] + run["n"] if estimator == "ula" else run["N"] * (run["m"] + 1)
            yield series(panel, cost, run, name, legend)


def error_planes(datasets):
    """The stars. The colours have a test of their own."""
    cell, _ = next(cells_shown(datasets))
    for panel, estimator in enumerate(SIZES):
        star = {"steps": cell[f"m_{estimator}"] + 1}
        yield series(panel, cell[f"{SIZES[estimator]}_{estimator}"], star, "steps", "cheapest")


def decomposition(datasets):
    terms = {"discretisation": "discret", "start_up": "non-stat", "fluctuation": "fluctuation"}
    cells = by("target", datasets["decomposition"].sel(eta=0.15))
    views = [data for _, cell in cells for _, data in by("estimator", cell)]
    for panel, data in enumerate(views):
        for term, legend in terms.items():
            cut = {f"{term}_low": np.maximum(data[f"{term}_low"], data[term] / 3)}
            yield series(panel, data["draws"], data.assign(cut), term, legend)
            yield series(panel, data["draws"], data, f"{term}_bound", legend)
        yield series(panel, data["draws"], data, "noise_floor", "noise floor")


def concentration(datasets):
    views = [("ula", "fluctuation"), ("ep", "fluctuation")]
    views += [("ula", "mean_term"), ("ula", "second_moment")]
    for panel, (estimator, term) in enumerate(views):
        every = datasets["concentration"].sel(estimator=estimator)
        load = every["load"].where(every["load"] <= 1)
        yield series(panel, load, every, f"{term}_bound", "bound", every["alpha"])
        for target, data in by("target", every):
            yield series(panel, load.sel(target=target), data, term, target, data["alpha"])


def ingredients(datasets):
    names = "joint_constant lemma6 lemma7 iterate_moment iterate_distance lemma10a"
    for panel, name in enumerate(names.split()):
        for target, data in by("target", datasets["ingredients"]):
            yield series(panel, data["time"], data, name, target, 1 / data[f"{name}_bound"])


def frontier(datasets):
    for target, data in by("target", datasets["frontier"]):
        for panel, name in enumerate(["cost", "chains"]):
            yield series(panel, data["m"] + data["n"], data, name, target)
            for scheme, legend in ("ula", "one chain"), ("ep", "parallel chains"):
                end = data.sel(scheme=scheme)
                yield series(panel, end["m"] + end["n"], end[[name]], name, legend)


def sensitivity(datasets):
    for target, data in by("target", datasets["sensitivity"]):
        warm, cold = data.sel(offset=0), data.sel(eta_ratio=0.5)
        yield series(0, warm["eta_used"] / data.attrs["epsilon"], warm, "gap", target)
        yield series(1, np.log10(1 + cold["offset"]), cold, "gap", target)


def overshoot(datasets):
    data = datasets["overshoot"].sel(target="gaussian")
    x, single = 1 / data["epsilon"], data.sel(estimator="ula")
    for rule, whose, factor in (
        ("auto", "the study's", "overshoot"),
        ("paper", "the paper's", "rest"),
    ):
        yield series(0, x, data.sel(eta_rule=rule), "gap_limit", whose)
        yield series(1, x, single, factor, f"at {whose}")


def survival(datasets):
    for panel, (_, data) in enumerate(by("target", datasets["tails"].sel(sigma=0))):
        curves = [(at_t, "survival_radius", f"$t$ = {t}") for t, at_t in by("t", data)]
        for own, name, legend in [*curves, (data, "survival_radius_stationary", "stationary")]:
            for variable in name, f"{name}_bound":
                _, line, band, _ = series(panel, own["level"], own, variable)
                yield Series(panel, line[:, ::-1], band[:, ::-1], legend)


def radius(datasets):
    for target, data in by("target", datasets["tails"].sel(delta=0.01)):
        for panel, axis in enumerate(["t", "d", "eta", "sigma"]):
            own = data if axis == "sigma" else data.sel(sigma=0)
            name = "radius" if axis == "t" else "radius_stationary"
            yield series(panel, own[axis], own, name, target)
            yield series(panel, own[axis], own, f"{name}_bound", target)


def lyapunov(datasets):
    for panel, (target, data) in enumerate(by("target", datasets["tails"].sel(sigma=0, weight=1))):
        t = data["t"].where(data["lyapunov"].notnull())
        yield series(panel, t, data, "lyapunov", target)
        yield series(panel, t, data, "lyapunov_bound", "bound (4.2)")
        yield series(panel, t, data, "lyapunov_recursion_bound", "one step")


def tightness(datasets):
    data = datasets["tightness"]
    yield series(0, data["eta_curvature"], data, "proxy_ratio", "computed")
    yield series(0, data["eta_curvature"], data, "proxy_ratio_predicted", "closed form")
    for fraction, own in by("eta_slope", data.sel(eta_sigma2=0)):
        yield series(
            1, own["distance"], own, "tail_ratio", rf"$\beta$ = 1, $\eta\beta$ = {fraction:g}"
        )
    for _, own in by("eta_sigma2", data):
        for name, legend in ("decay_rate", "computed"), ("decay_rate_predicted", "closed form"):
            yield series(2, own["eta_slope"], own, name, legend, 1 / own["slope"])


# Of these figures every line and point is given, panel by panel.
WHOLE = [gap, complexity, error_budget, error_planes, decomposition, concentration, ingredients]
WHOLE += [frontier, sensitivity, survival, radius, lyapunov, tightness, agreement, overshoot]
# Of these only a variable, which must appear somewhere with its interval: (dataset, variable).
IN_PART = {"burn_in": ("burn_in", "time")}


def drawn(name, datasets):
    (experiment,) = (each for each in EXPERIMENTS if name in each.figures)
    canvas = Canvas({key: datasets[key] for key in experiment.datasets}, Figures(), TARGETS)
    return getattr(import_module(experiment.module("figures")), name)(canvas).figure


def marks_of(axes):
    """The colour and points of each line or scatter. Rules across the whole panel are no data."""
    lines = [line for line in axes.lines if line.get_transform() == axes.transData]
    lines = [line for line in lines if line.get_label() != "_thread"]  # which only joins points
    marks = [(line.get_color(), line.get_xydata()) for line in lines]
    scatters = [each for each in axes.collections if isinstance(each, PathCollection)]
    marks += [(each.get_facecolor()[0], np.asarray(each.get_offsets())) for each in scatters]
    return [(to_hex(colour), rows) for colour, rows in marks if len(rows)]


def corners_of(axes):
    """Of all bands and error bars."""
    shapes = [
        each for each in axes.collections if isinstance(each, PolyCollection | LineCollection)
    ]
    paths = [path.vertices for shape in shapes for path in shape.get_paths()]
    return np.vstack([np.empty((0, 2)), *paths])


def among(some, others):
    """Whether each row of `some` is a row of `others`, up to rounding."""
    equal = np.isclose(some[:, None], others[None], rtol=1e-9, atol=0).all(axis=2)
    return equal.any(axis=1).all()


def same(some, others):
    return among(some, others) and among(others, some)


def test_every_figure_has_a_check():
    checked = {expected.__name__ for expected in WHOLE} | IN_PART.keys() | {"protocol"}
    assert checked == {name for experiment in EXPERIMENTS for name in experiment.figures}


@pytest.mark.parametrize("expected", WHOLE)
def test_a_figure_shows_its_values_and_no_others_in_the_colours_of_its_legend(expected, datasets):
    figure = drawn(expected.__name__, datasets)
    colours = {text.get_text(): to_hex(text.get_color()) for x in figure.axes for text in x.texts}
    for legend in figure.legends:
        entries = zip(legend.get_texts(), legend.get_lines(), strict=True)
        colours |= {text.get_text(): to_hex(line.get_color()) for text, line in entries}
    panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    wanted = [each for each in expected(datasets) if len(each.line)]
    assert {each.panel for each in wanted} == set(range(len(panels)))

    for panel, axes in enumerate(panels):
        own, marks = [each for each in wanted if each.panel == panel], marks_of(axes)
        assert len(marks) == len(own), f"panel {panel}"
        for each in own:
            colour = next(colours[text] for text in colours if text.startswith(each.legend))
            assert any(shade == colour and same(rows, each.line) for shade, rows in marks), each
        assert same(corners_of(axes), np.vstack([each.band for each in own])), f"panel {panel}"


def assert_shows(figure, dataset, variable):
    """Every value is the height of some point, and its interval that of some band."""
    marks = np.vstack([rows for axes in figure.axes for _, rows in marks_of(axes)])
    corners = np.vstack([corners_of(axes) for axes in figure.axes])
    for ending, shown in ("", marks), ("_low", corners), ("_high", corners):
        values = dataset[variable + ending].to_series().dropna().to_numpy()
        assert len(values)
        assert among(values[:, None], shown[:, 1:]), variable + ending


@pytest.mark.parametrize("name", IN_PART)
def test_a_figure_shows_every_value_of_its_main_variable(name, datasets):
    dataset, variable = IN_PART[name]
    assert_shows(drawn(name, datasets), datasets[dataset], variable)


@pytest.mark.parametrize(
    ("name", "variables"), [("gap", ["gap"]), ("complexity", ["cost_ula", "cost_ep"])]
)
def test_a_figure_shows_the_results_of_both_routes(name, variables, fresh):
    assert set(fresh["complexity"]["route"].values.flat) == {"simulation", "limit"}
    figure = drawn(name, fresh)
    for variable in variables:
        assert_shows(figure, fresh["complexity"], variable)


def test_each_tile_of_an_error_plane_has_the_error_at_its_place(datasets):
    panels = [
        axes for axes in drawn("error_planes", datasets).axes if axes.get_label() != "<colorbar>"
    ]
    _, errors = next(cells_shown(datasets))
    grids = [grid_of(errors, name)[f"error_{name}"] for name in SIZES]
    for axes, grid in zip(panels, grids, strict=True):
        (mesh,) = (each for each in axes.collections if isinstance(each, QuadMesh))
        corners = np.asarray(mesh.get_coordinates())
        rows, columns = mesh.get_array().shape
        shown = grid[-rows:, -columns:]  # the smallest burn-ins and sizes are far from ε
        np.testing.assert_array_equal(mesh.get_array(), shown)
        steps, sizes = shown["m"] + 1, shown[shown.dims[1]]
        np.testing.assert_array_equal(np.searchsorted(corners[:, 0, 1], steps), range(1, rows + 1))
        np.testing.assert_array_equal(
            np.searchsorted(corners[0, :, 0], sizes), range(1, columns + 1)
        )


def test_the_protocol_shows_where_the_errors_cross_epsilon_and_the_stored_optimum(datasets):
    cell, errors = next(cells_shown(datasets))
    by_size, by_cost = drawn("protocol", datasets).axes
    envelope, alone, star = (rows for _, rows in marks_of(by_size))
    assert star.tolist() == [[cell["m_ep"], cell["N_ep"]]]
    np.testing.assert_allclose(envelope[:, 1], np.maximum.accumulate(alone[::-1, 1])[::-1], atol=1)

    grid = grid_of(errors, "ep")["error_ep"]
    before_plateau = [(m, n) for m, n in alone if m < cell["m_plateau"] and m in grid["m"]]
    assert len(before_plateau) > 5
    for m, needed in before_plateau:
        row = grid.sel(m=m)
        assert row.sel(N=needed, method="pad") > 0.3 >= row.sel(N=slice(needed, None)).max()
    for (_, sizes), (_, costs) in zip(marks_of(by_size), marks_of(by_cost), strict=True):
        np.testing.assert_allclose(costs[:, 1], sizes[:, 1] * (sizes[:, 0] + 1))


def test_a_ragged_grid_keeps_its_short_and_its_long_burn_ins(datasets):
    """Many parallel chains may have run only for a short time."""
    cell, _ = next(cells_shown(datasets))
    errors = datasets["errors"].load().copy()
    ran = (errors["m"] <= 2 * cell["m_ep"].item()) | (errors["N"] <= 1.6 * cell["N_ep"].item())
    errors["error_ep"] = errors["error_ep"].where(ran)
    ragged = datasets | {"errors": errors}

    whole, cut = (drawn("error_planes", x).axes[1].collections[0] for x in (datasets, ragged))
    assert cut.get_array().shape == whole.get_array().shape
    assert cut.get_array().mask[-1, -1]
    assert np.ma.allequal(cut.get_array(), whole.get_array())
    whole, cut = (marks_of(drawn("protocol", x).axes[0])[1][1] for x in (datasets, ragged))
    np.testing.assert_allclose(cut, whole)
