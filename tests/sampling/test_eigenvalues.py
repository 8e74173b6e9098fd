"""The compiled eigenvalues against LAPACK's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ulastudy.sampling.eigenvalues import extreme_eigenvalues, operator_norms
from ulastudy.sampling.kernel import load_kernel

KINDS = {
    "full": lambda g: g + g.mT,
    "diagonal": lambda g: g * np.eye(g.shape[-1]),
    "rank one": lambda g: -g[..., :1] * g[..., :1].mT,
    "near the identity": lambda g: np.eye(g.shape[-1]) + 1e-6 * (g + g.mT),
    "graded": lambda g: (g + g.mT) * np.exp(-3.0 * np.indices(g.shape[-2:]).sum(axis=0)),
    "small whole numbers": lambda g: np.rint((g + g.mT) / 3),
    "zero": np.zeros_like,
}


def assert_like_lapack(matrices):
    exact = np.moveaxis(np.linalg.eigvalsh(matrices)[..., [0, -1]], -1, 0)
    assert (np.abs(extreme_eigenvalues(matrices) - exact) <= 1e-5 * np.abs(exact).max(axis=0)).all()


@pytest.mark.parametrize("kind", KINDS)
@given(d=st.integers(1, 20), count=st.integers(8, 140), seed=st.integers(0, 99))
def test_both_ends_are_right_in_any_units(kind, d, count, seed):
    assert load_kernel("extremes") is not None
    generator = np.random.default_rng(seed)
    units = 10 ** generator.uniform(-200, 200, (count, 1, 1))
    assert_like_lapack(units * KINDS[kind](generator.standard_normal((count, d, d))))


@pytest.mark.parametrize("d", [128, 129])
@pytest.mark.parametrize("kind", KINDS)
def test_large_matrices_on_several_axes(kind, d):
    assert_like_lapack(KINDS[kind](np.random.default_rng(0).standard_normal((2, 4, d, d))))


def test_a_norm_does_not_depend_on_its_neighbours():
    matrices = KINDS["full"](np.random.default_rng(0).standard_normal((200, 7, 7)))
    np.testing.assert_array_equal(operator_norms(matrices)[51:70], operator_norms(matrices[51:70]))


def test_an_undefined_entry_gives_no_plausible_number():
    matrices = KINDS["full"](np.random.default_rng(0).standard_normal((10, 2, 2)))
    matrices[3, 1, 0] = matrices[3, 0, 1] = np.nan
    assert np.flatnonzero(np.isnan(operator_norms(matrices))).tolist() == [3]
