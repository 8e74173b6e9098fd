import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from helpers import ROOT, simulate
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logsumexp, softmax

import ulastudy
from ulastudy.common.calculus import find_mode
from ulastudy.common.errors import InputError
from ulastudy.common.status import Status
from ulastudy.targets import Functions, Python
from ulastudy.targets.base import Offset

FILES = ROOT / "tests/targets/files"
SMALL = {"eta": 0.1, "m": 20, "n": 50, "N": 20, "replicates": 30}

GOOD = """
import numpy as np
d, alpha, beta = 2, 1, 3
k = np.array([1.0, 3.0])
def potential(x): return (k * (x - 5) ** 2).sum(axis=-1) / 2
def gradient(x): return k * (x - 5)
"""


def checked(folder, source, **settings):
    (folder / "own.py").write_text(source)
    family = Python(file=folder / "own.py", **settings)
    target = family.checked()
    target.known_reference()
    return target


def test_the_mode_is_found_and_float64_is_the_default(tmp_path):
    target = checked(tmp_path, GOOD)
    np.testing.assert_allclose(target.mode, [5, 5])
    assert not target.single_precision
    assert checked(tmp_path, GOOD, float32=True).single_precision


def test_modules_beside_the_file_are_found_tracked_and_read_anew(tmp_path):
    (tmp_path / "shift.txt").write_text("5")
    source = GOOD + "from stiffness import k\nbeta = 30\nmode = [np.loadtxt('shift.txt')] * 2"
    for stiffness in 3, 4:
        (tmp_path / "stiffness.py").write_text(f"import numpy\nk = numpy.array([1, {stiffness}])")
        assert checked(tmp_path, source).gradient(np.ones(2))[1] == stiffness
    tracked = Python(file=tmp_path / "own.py").files
    assert [path.name for path in tracked] == ["own.py", "stiffness.py"]


@pytest.mark.parametrize(
    ("place", "statement"),
    [
        ("study/stiffness.py", "from stiffness import k"),
        ("study/parts/stiffness.py", "from parts import stiffness; k = stiffness.k"),
        ("lib/stiffness.py", "import sys; sys.path.append('../lib'); from stiffness import k"),
    ],
)
def test_other_layouts_of_the_users_modules_are_read_anew(place, statement, tmp_path):
    for folder in "study/parts", "lib":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "study/own.py").write_text(GOOD + statement)
    family = Python(file=tmp_path / "study/own.py")
    for stiffness in 2, 3:
        (tmp_path / place).write_text(f"import numpy\nk = numpy.array([1, {stiffness}])")
        assert family.build().gradient(np.ones(2))[1] == pytest.approx(stiffness)
    assert family.files[1:] == [tmp_path / place]


def test_a_module_that_the_notebook_imported_earlier_is_not_reused(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "early.py").write_text("k = [1, 2]")
    early = __import__("early")
    (tmp_path / "early.py").write_text("k = [1, 2.5]")
    assert checked(tmp_path, GOOD + "from early import k").gradient(np.ones(2))[1] == 2.5
    assert sys.modules.pop("early") is early


def test_a_notebook_sees_an_edit_of_the_data_through_the_same_family(tmp_path):
    source = GOOD + "k = np.loadtxt('k.txt')"
    (tmp_path / "own.py").write_text(source)
    family, results = Python(file=tmp_path / "own.py", tolerance=0.05), []
    for text in "1 3", "2 3", "1 3":
        (tmp_path / "k.txt").write_text(text)
        results.append(ulastudy.measure(family, **SMALL).error_ula.item())
    assert results[0] == results[2] != results[1]


@pytest.mark.parametrize(
    "stiffness",
    [
        "def k(): import helper; return helper.k",
        "import helper\ndef k(): import helper as again; assert again is helper; return again.k",
        "import sys; sys.path.append('lib')\ndef k(): import inner; return inner.k",
        "import functools; k = functools.cache(lambda: np.loadtxt('k.txt'))",
        "def k(): return np.loadtxt('k.txt')",
    ],
)
def test_the_functions_run_from_their_own_folder_too(stiffness, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.txt").write_text("1")
    search_path, targets = list(sys.path), {}
    for k in 2, 3:
        folder = tmp_path / str(k)
        (folder / "lib").mkdir(parents=True)
        (folder / "k.txt").write_text(str(k))
        for module in "helper.py", "lib/inner.py":
            (folder / module).write_text(f"k = {k}")
        (folder / "own.py").write_text(GOOD.replace("k *", "k() *") + stiffness)
        targets[k] = Python(file=folder / "own.py").build()
    for k, target in targets.items():
        assert target.gradient(np.ones(2)) == pytest.approx([k, k])
        assert len(target.modules) == (0 if "k.txt" in stiffness else 1)
    assert (Path.cwd(), sys.path) == (tmp_path, search_path)
    assert not {"helper", "inner"} & set(sys.modules)


def test_a_supplied_covariance_is_used(tmp_path):
    reference = checked(tmp_path, GOOD + "covariance = np.diag(1 / k)").known_reference()
    assert (reference.method, reference.error, reference.covariance[1, 1]) == ("supplied", 0, 1 / 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("del potential", "must define .* exactly one of: potential, log_density"),
        ("del d", "give the dimension `d`"),
        ("1 / 0", r"own.py, line 7 fails: ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("alpha = 5", "beta = 3 is below alpha = 5"),
        ("beta = 2", "curvature at .* is 3, above beta = 2; raise beta"),
        ("alpha = 2", "curvature at .* is 1, below alpha = 2; lower alpha"),
        ("d = 3", r"potential\(x\) for x of shape \(2, 3, 3\) fails at line 5"),
        ("def potential(x): return (k * x**2).sum() / 2", r"not an array of shape \(2, 3\)"),
        ("def gradient(x): return -k * (x - 5)", r"gradient\(x\)\[0\] is .* the potential's slope"),
        ("def gradient(x): return k * (x - 5) * [1, 1.1]", r"gradient\(x\)\[1\]"),
        ("def gradient(x): return k * (x - 5) + x.mean()", "depends on the rest of the batch"),
        ("def gradient(x): return x * np.nan", "not finite"),
        ("def gradient(x): return k * (x - 5) + 0j", "returns complex128"),
        ("def gradient(x): x * k", "returns object"),
        ("mode = [0, 0]", "the gradient at `mode` is"),
        ("mode = [5, 5, 5]", "`mode` has 3 entries"),
        ("covariance = np.diag(k)", "`covariance` differs from a sampled one"),
        ("covariance = [[1, 2], [2, 1]]", "not symmetric positive definite"),
    ],
)
def test_each_mistake_is_named(change, message, tmp_path):
    with pytest.raises(InputError, match=message):
        checked(tmp_path, GOOD + change)


def check(family):
    family.checked()


def test_unseeded_data_is_refused():
    with pytest.raises(InputError, match=r"unseeded\.py defines another target each time it runs"):
        ulastudy.measure(Python(file=FILES / "unseeded.py"), epsilon=0.3, relative=True)


@pytest.mark.parametrize("place", ["study", "site-packages"])
@pytest.mark.parametrize("seed", [None, 0])
def test_a_draw_inside_a_module_is_refused_unless_seeded(place, seed, tmp_path, monkeypatch):
    for folder in "study", "site-packages":
        (tmp_path / folder).mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    draw = f"import numpy\nk = numpy.random.default_rng({seed}).uniform(1, 3, 2)"
    (tmp_path / place / "drawn.py").write_text(draw)
    try:
        if seed is None:
            with pytest.raises(InputError, match="another target each time it runs"):
                checked(tmp_path / "study", GOOD + "from drawn import k")
        else:
            assert checked(tmp_path / "study", GOOD + "from drawn import k").d == 2
    finally:
        sys.modules.pop("drawn", None)


@pytest.mark.parametrize("size", [1, 1e-6])
def test_a_random_gradient_is_refused(size):
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match=r"gradient.* another target each time it runs"):
        check(gaussian(gradient=lambda x: x + size * rng.standard_normal(x.shape)))


def gaussian(**changes):
    plain = {"potential": lambda x: np.sum(x**2, axis=-1) / 2, "gradient": lambda x: x + 0}
    return Functions(**{"d": 2, "alpha": 1, "beta": 1, "tolerance": 0.05} | plain | changes)


def test_a_second_mode_is_refused_with_the_point_that_shows_it():
    # The slope is x up to the ridge at 7, and x − 14 beyond.
    with pytest.raises(InputError, match=r"not convex: .* to -?\d.* at x = \[[67]\.\d+\]"):
        check(Python(file=FILES / "two_modes.py"))


def mixture(centre, width):
    """N(0, I) and N(centre, width² I), whose peaks are equally high."""

    def logs(x):
        return -np.stack([np.sum(x**2, -1), np.sum((x - centre) ** 2, -1) / width**2], -1) / 2

    def gradient(x):
        shares = softmax(logs(x), axis=-1)
        return shares[..., :1] * x + shares[..., 1:] * (x - centre) / width**2

    return gaussian(d=len(centre), potential=lambda x: -logsumexp(logs(x), -1), gradient=gradient)


@given(st.sampled_from([1, 2, 5, 30]), st.floats(1.2, 4), st.integers(0, 1000))
def test_a_second_mode_is_seen_in_any_direction(d, log_distance, seed):
    direction = np.random.default_rng(seed).standard_normal(d)
    with pytest.raises(InputError, match="not convex"):
        check(mixture(10**log_distance * direction / np.linalg.norm(direction), 1))


@pytest.mark.parametrize(("centre", "width"), [([-30], 0.1), ([0, 500], 0.1), ([14] * 300, 1)])
def test_a_narrow_or_high_dimensional_second_mode_is_seen(centre, width):
    with pytest.raises(InputError, match="not convex"):
        check(mixture(np.array(centre, float), width))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("d", "width"), [(3, 0.1), (5, 0.3)])
def test_a_narrow_second_mode_between_the_rays_is_seen(d, width, seed):
    with pytest.raises(InputError, match="not convex"):
        check(mixture(8 * np.random.default_rng(seed).standard_normal(d), width))


def naive_softplus(scale=1, **settings):
    """Its gradient is inf/inf = NaN from x = 710/scale."""
    return gaussian(
        beta=1 + scale**2 / 4,
        potential=lambda x: np.sum(x**2 / 2 + np.log(1 + np.exp(scale * x)), axis=-1),
        gradient=lambda x: x + scale * np.exp(scale * x) / (1 + np.exp(scale * x)),
        **settings,
    )


def exp_that_raises(x):
    with np.errstate(over="raise"):
        return np.exp(x)


OVERFLOWING = {
    "softplus": naive_softplus(),
    "softplus from afar": naive_softplus(start={"offset": [-2000, 600]}),
    "cosh": gaussian(beta=1e4, potential=lambda x: np.sum(np.cosh(x), axis=-1), gradient=np.sinh),
    "exp that raises": gaussian(
        beta=1e3,
        potential=lambda x: np.sum(x**2 / 2 + exp_that_raises(x), axis=-1),
        gradient=lambda x: x + exp_that_raises(x),
    ),
    "log-sum-exp": gaussian(
        beta=50,
        potential=lambda x: np.sum(x**2, -1) / 2 + np.log(np.exp(9 * x).sum(-1)),
        gradient=lambda x: x + 9 * np.exp(9 * x) / np.exp(9 * x).sum(-1, keepdims=True),
    ),
}


@pytest.mark.parametrize("name", OVERFLOWING)
def test_an_overflow_far_out_is_harmless(name):
    assert np.isfinite(ulastudy.measure(OVERFLOWING[name], **SMALL).error_ula).all()


@given(st.integers(1, 6), st.floats(0, 8), st.floats(-6, 6), st.floats(0, 7), st.integers(0, 1000))
def test_rounding_refuses_no_convex_target(d, log_condition, log_scale, log_distance, seed):
    rng, scale = np.random.default_rng(seed), 10**log_scale
    rotation = np.linalg.qr(rng.standard_normal((d, d)))[0]
    matrix = rotation * np.geomspace(1, 10**log_condition, d) @ rotation.T
    centre = 10 ** (log_distance - log_condition / 2) * scale * rng.standard_normal(d)

    def potential(x):
        y = (x - centre) / scale
        return np.sum(y @ matrix * y / 2 + np.logaddexp(0, y), axis=-1)

    def gradient(x):
        y = (x - centre) / scale
        return (y @ matrix + expit(y)) / scale

    bounds = {"alpha": scale**-2, "beta": (10**log_condition + 0.25) / scale**2}
    check(gaussian(d=d, potential=potential, gradient=gradient, **bounds))


def test_nan_where_the_target_has_mass_is_refused_with_the_point():
    with pytest.raises(InputError, match=r"gradient\(x\) is not finite at x = \[5\.[5-9]"):
        check(Python(file=FILES / "nan_far_out.py"))
    with pytest.raises(InputError, match=r"potential\(x\) is not finite at x = \[.*-4\.[5-9]"):
        check(gaussian(potential=lambda x: np.where(x < -4.5, np.nan, x**2).sum(-1) / 2))


@pytest.mark.parametrize(
    "settings",
    [
        {"start": {"offset": 800}, "d": 1},
        {"start": {"offset": [0, 800]}},
        {"start": "spiked", "alpha": 1e-6},
    ],
)
def test_an_overflow_at_the_start_is_refused(settings):
    with pytest.raises(InputError, match=r"not finite at x = .*where `start` puts chains"):
        check(naive_softplus(**settings))


def in_pocket(x):
    """Too small for the checks before any job to meet."""
    return np.sum((x - [1.3, 0.4]) ** 2, axis=-1) < 0.03**2


@pytest.mark.parametrize(
    "changes",
    [
        {"gradient": lambda x: np.where(in_pocket(x)[..., None], np.nan, x)},
        {"potential": lambda x: np.where(in_pocket(x), np.nan, np.sum(x**2, axis=-1) / 2)},
    ],
)
def test_nan_that_only_the_reference_sampler_meets_stops_it_with_the_point(changes):
    check(gaussian(**changes))
    with pytest.raises(InputError, match=r"not finite at x = \[1\.[23]\d* *, 0\.[34]"):
        ulastudy.measure(gaussian(**changes), **SMALL)


@pytest.mark.parametrize(
    "section",
    [
        {"covariance": {"replicates": 30, "grid": {"eta": 0.1, "m": 20, "n": 50, "N": 20}}},
        {"tails": {"chains": 2000, "slopes": 1, "grid": {}}},
    ],
)
def test_nan_that_only_chains_meet_stops_them_with_the_point(section, tmp_path):
    source = GOOD + "def gradient(x): return np.where(np.abs(x - 5) > 12, np.nan, k * (x - 5))"
    (tmp_path / "own.py").write_text(source)
    target = {"family": "python", "file": "own.py", "sigma": 40, "tolerance": 0.05}
    with pytest.raises(InputError, match=r"not finite at x = .* a chain reached"):
        simulate(tmp_path, targets={"t": target}, **section)


@pytest.mark.parametrize(
    ("family", "eta"),
    [
        (naive_softplus(alpha=0.01), 5),
        (gaussian(alpha=0.01), 5),
        (OVERFLOWING["cosh"].model_copy(update={"start": Offset(offset=30)}), 1e-4),
    ],
)
def test_an_overflow_after_divergence_is_a_status_and_no_refusal(family, eta):
    result = ulastudy.measure(family, **SMALL | {"eta": eta, "m": 900, "epsilon": 0.3})
    assert result.status == Status.DIVERGED


@pytest.mark.parametrize(
    ("gradient", "reason"),
    [
        (lambda x: np.where(x > 2, np.nan, x - 5), "the gradient is not finite"),
        (lambda x: np.where(x > 0, 1.0, -1.0) + x, "no step from there leads downhill|still"),
        (lambda x: np.ones_like(x), "after 300 steps the gradient is still"),
    ],
)
def test_a_search_for_the_mode_that_is_stuck_says_why(gradient, reason):
    with pytest.raises(InputError, match=f"stopped at x = .*({reason})"):
        find_mode(gradient, np.zeros(1), 1, 1)


def doubling_in_place(x):
    x *= 2
    return x


def squaring_in_place(x):
    x **= 2
    return x.sum(axis=-1)


def with_one_output(function):
    outputs = {}

    def reusing(x):
        output = outputs.setdefault((x.shape, x.dtype), np.array(function(x)))
        output[...] = function(x)
        return output

    return reusing


PLAIN = {"potential": lambda x: np.sum(x**2, axis=-1), "gradient": lambda x: 2 * x}
AUTO = {"epsilon": 0.3, "relative": True, "replicates": 30}


@pytest.fixture(scope="module")
def plain_result():
    return ulastudy.measure(gaussian(alpha=2, beta=2, **PLAIN), **AUTO)


@pytest.mark.parametrize(
    "family",
    [
        Python(file=FILES / "in_place.py", tolerance=0.05),
        gaussian(alpha=2, beta=2, potential=squaring_in_place, gradient=doubling_in_place),
        gaussian(alpha=2, beta=2, **{name: with_one_output(f) for name, f in PLAIN.items()}),
    ],
)
def test_functions_that_reuse_arrays_give_the_plain_result(family, plain_result):
    xr.testing.assert_equal(ulastudy.measure(family, **AUTO), plain_result)


def test_a_gradient_may_return_its_argument():
    found, plain = (gaussian(gradient=g, sigma=1) for g in (lambda x: x, lambda x: x + 0))
    xr.testing.assert_equal(ulastudy.measure(found, **SMALL), ulastudy.measure(plain, **SMALL))
