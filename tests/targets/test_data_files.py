"""CSV files as people save them: the clean file's result, or a message that names the cause."""

import numpy as np
import pytest

from ulastudy.errors import InputError
from ulastudy.targets import Gaussian, Logistic
from ulastudy.targets.labelled_data import read_labelled_data

CLEAN = "age,dose,label\n31,1.5,0\n45,0.25,1\n52,2.125,1\n38,3,0\n"
FEATURES = [[31, 1.5], [45, 0.25], [52, 2.125], [38, 3]]


def written(folder, content, name="data.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def relabelled(no, yes):
    return CLEAN.replace(",0\n", f",{no}\n").replace(",1\n", f",{yes}\n")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n") + ",,\n",
        "Trial of 3 May; label 1 means cured\n" + CLEAN,
        "Trial data,,\n,,\n" + CLEAN,
        CLEAN.upper(),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("1.5", '"1,5"').replace("0.25", '"0,25"').replace("2.125", '"2,125"'),
        relabelled(-1, "+1"),
        relabelled("No", "yes").replace("3,No", "3,NO"),
        relabelled("0.0", "1.0"),
    ],
)
def test_spellings_of_one_table(content, tmp_path):
    data = read_labelled_data(written(tmp_path, content), "label", (), None)
    np.testing.assert_array_equal(data.features, FEATURES)
    np.testing.assert_array_equal(data.signs, [-1, 1, 1, -1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.25", ""), "line 3, column 'dose': a value is missing"),
        (CLEAN.replace("0.25", "NaN"), "line 3, column 'dose': a value is missing"),
        (CLEAN.replace("0.25", "low"), "line 3, column 'dose': 'low' is not a number"),
        (CLEAN.replace("0.25", "1e999"), "line 3, column 'dose': 1e999 is too large"),
        (CLEAN.replace("0.25", "0,25"), "line 3, column 4: the column has no name"),
        (CLEAN.replace("3,0", "3,"), "line 5, column 'label': the label is missing"),
        (CLEAN.replace("3,0", "3,2"), "line 2, column 'label': '0' is one of 3 classes"),
        (relabelled(1, 1), "column 'label': every row has the class '1'"),
        (CLEAN.replace("label", "labels"), r"no column 'label' \(nearest: 'labels'\)"),
        (CLEAN.replace("dose", "Age"), "column 'age': the name is repeated"),
        ("a,b,label\n1,7,0\n2,7,1\n", "column 'b' is constant"),
        (",a,label\n0,5,0\n1,7,1\n", "column 1: the column has no name"),
        ("a;label\n1.200;0\n950;1\n", "line 2, column 'a': '1.200' may be a decimal or thousands"),
        ("a;b;label\n1,5;1.200;0\n2;950;1\n", "line 2, column 'b': '1.200' among decimals"),
        (CLEAN.encode("utf-16"), "save it as CSV UTF-8"),
        ("age,label\n", "no rows below its header"),
        ("\n", "is empty"),
    ],
)
def test_faulty_tables_name_the_place(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Logistic(data=written(tmp_path, content)).build()


def test_the_model_is_as_documented(tmp_path):
    path, w = written(tmp_path, CLEAN), np.array([0.3, -0.2, 0.1])
    target = Logistic(data=path, prior_sd=2).build()
    design = np.column_stack([(FEATURES - np.mean(FEATURES, 0)) / np.std(FEATURES, 0), np.ones(4)])
    expected = w @ w / 8 + np.logaddexp(0, -np.array([-1, 1, 1, -1]) * (design @ w)).sum()
    assert target.potential(w - target.mode) == pytest.approx(expected)
    assert target.beta == pytest.approx(0.25 + np.linalg.eigvalsh(design.T @ design)[-1] / 4)
    raw = Logistic(data=path, standardise=False, bias=False, ignore="dose").build()
    assert (raw.d, raw.beta) == (1, pytest.approx(1 + (31**2 + 45**2 + 52**2 + 38**2) / 4))


@pytest.mark.parametrize(
    "content",
    [
        "2,0.5\n0.5,1\n",
        "2 0.5\n0.5 1\n",
        "\ufeffMy covariance\r\n2;0,5\r\n0,5;1\r\n\r\n",
        "a,b\n2,0.5\n0.5,1\n",
        ",a,b\na,2,0.5\nb,0.5,1\n",
        ",0,1\n0,2,0.5\n1,0.5,1\n",
        "0,1\n2,0.5\n0.5,1\n",
    ],
)
def test_spellings_of_one_matrix(content, tmp_path):
    target = Gaussian(covariance=written(tmp_path, content)).build(0)
    covariance = target.basis @ target.known_reference().covariance @ target.basis.T
    np.testing.assert_allclose(covariance, [[2, 0.5], [0.5, 1]])


def test_a_precision_matrix_from_npy_or_memory(tmp_path):
    np.testing.assert_allclose(Gaussian(precision=np.diag([4, 2])).build(0).precisions, [2, 4])
    np.save(tmp_path / "q.npy", np.array([[3, 1], [1, 3]]))
    np.testing.assert_allclose(Gaussian(precision=tmp_path / "q.npy").build(0).precisions, [2, 4])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2,0.5\n0.4,1\n", "not symmetric positive definite: row 1, column 2 is 0.5"),
        ("1,2\n2,1\n", "not symmetric positive definite: its eigenvalues run from -1"),
        ("1,1\n1,1\n", "not symmetric positive definite"),
        ("1,0,0\n0,1,0\n", "give a square matrix"),
        (",0.2,0.1\n0.2,1,0\n0.1,0,1\n", "line 1, column 1: a value is missing"),
        ("1,0\n,1\n", "line 2, column 1: a value is missing"),
    ],
)
def test_faulty_matrices_are_refused_as_such(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Gaussian(precision=written(tmp_path, content)).build(0)
