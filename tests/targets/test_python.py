import numpy as np
import pytest

from ulastudy.errors import InputError
from ulastudy.targets import Python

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
    target = family.build()
    family.check(target)
    target.known_reference()
    return target


def test_the_mode_is_found_and_float64_is_the_default(tmp_path):
    target = checked(tmp_path, GOOD)
    np.testing.assert_allclose(target.mode, [5, 5])
    assert not target.single_precision
    assert checked(tmp_path, GOOD, float32=True).single_precision


def test_modules_and_data_beside_the_file_are_found_tracked_and_read_anew(tmp_path):
    (tmp_path / "shift.txt").write_text("5")
    source = GOOD + "from stiffness import k\nbeta = 30\nmode = [np.loadtxt('shift.txt')] * 2"
    for stiffness in 3, 25:
        (tmp_path / "stiffness.py").write_text(f"import numpy\nk = numpy.array([1, {stiffness}])")
        assert checked(tmp_path, source).gradient(np.ones(2))[1] == stiffness
    tracked = Python(file=tmp_path / "own.py").files
    assert [path.name for path in tracked] == ["own.py", "shift.txt", "stiffness.py"]


def test_a_supplied_covariance_is_used(tmp_path):
    reference = checked(tmp_path, GOOD + "covariance = np.diag(1 / k)").known_reference()
    assert (reference.method, reference.error, reference.covariance[1, 1]) == ("supplied", 0, 1 / 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("del gradient", "must define .* gradient Field required"),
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
        ("mode = [0, 0]", "the gradient at `mode` is"),
        ("mode = [5, 5, 5]", "`mode` has 3 entries"),
        ("covariance = np.diag(k)", "`covariance` differs from a sampled one"),
        ("covariance = [[1, 2], [2, 1]]", "not symmetric positive definite"),
    ],
)
def test_each_mistake_is_named(change, message, tmp_path):
    with pytest.raises(InputError, match=message):
        checked(tmp_path, GOOD + change)
