"""CSV files as people save them: the clean file's result, or a message that names the cause."""

import gzip
import io
import subprocess
import sys
import zipfile
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ulastudy.common.errors import InputError
from ulastudy.targets import Gaussian, Logistic
from ulastudy.targets.readers.labelled_data import read_labelled_data
from ulastudy.targets.readers.matrices import checked_matrix

FILES = Path(__file__).with_name("files")
CLEAN = "age,dose,label\n31,1.5,0\n45,0.25,1\n52,2.125,1\n38,3,0\n"
FEATURES = [[31, 1.5], [45, 0.25], [52, 2.125], [38, 3]]
FRAME = pd.DataFrame(FEATURES, columns=["age", "dose"]).assign(label=[0, 1, 1, 0])
RESAMPLED = FRAME.set_axis([7, 2, 7, 5])
SIGMA = np.array([[2, 0.5, 0.1], [0.5, 1, 0.2], [0.1, 0.2, 3]])
NAMED = pd.DataFrame(SIGMA, index=list("abc"), columns=list("abc"))


def written(folder, content, name="data.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def savetxt(values, **options):
    file = io.StringIO()
    np.savetxt(file, values, **options)
    return file.getvalue()


def saved(frame, times):
    for _ in range(times - 1):
        frame = pd.read_csv(io.StringIO(frame.to_csv()))
    return frame.to_csv()


def with_first_column(name, cells):
    rows = zip([name, *cells], CLEAN.splitlines(), strict=True)
    return "".join(f"{cell},{line}\n" for cell, line in rows)


def workbook():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("xl/workbook.xml"), "<workbook/>")
    return file.getvalue()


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
        "Trial data\nAll sites\nFinal version\nNot checked\nDo not share\n" + CLEAN,
        "Trial data,,\n,,\n" + CLEAN,
        CLEAN.upper(),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("1.5", '"1,5"').replace("0.25", '"0,25"').replace("2.125", '"2,125"'),
        relabelled(-1, "+1"),
        relabelled("No", "yes").replace("3,No", "3,NO"),
        relabelled("0.0", "1.0"),
        relabelled("+", "-"),
        relabelled("none", "some"),
        relabelled("FALSE", "TRUE"),
        CLEAN.replace(",", "|"),
        CLEAN.replace("\n", "\r"),
        # Excel
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("dose", "dose, µg").replace("dose, µg", '"dose, µg"').encode("cp1252"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("dose", "доза").encode("cp1251"),
        CLEAN.replace("dose", '"dose\n(mg)"'),
        with_first_column("", [""] * 4),
        # R: write.csv, write.csv2 and write.table, with and without quotes
        with_first_column('""', ['"1"', '"2"', '"7"', '"4"']),
        with_first_column('""', ['"Mazda RX4"', '"Valiant"', '"Fiat 128"', '"280"']),
        with_first_column('""', ['"1"', '"2"', '"3"', '"4"']).replace(",", ";").replace(".", ","),
        '"age" "dose" "label"\n"3" 31 1.5 0\n"5" 45 0.25 1\n"6" 52 2.125 1\n"9" 38 3 0\n',
        FRAME.set_axis(list("wxyz")).to_csv(sep="\t", index_label=False),
        FRAME.set_axis([1, 2, 3, 4]).to_csv(sep=" ", index_label=False),
        *(FRAME.set_axis([3, 12, 6, 9]).to_csv(sep=sep, index_label=False) for sep in " \t,"),
        FRAME.set_axis(["3", "9", "3.1", "3.2"]).to_csv(sep=" ", index_label=False),
        with_first_column('""', ['"3"', '"9"', '"3.1"', '"3.2"']),
        with_first_column("...1", [1, 2, 3, 4]),
        # pandas
        saved(FRAME, 1),
        saved(FRAME, 2),
        saved(FRAME, 3),
        saved(RESAMPLED, 1),
        saved(RESAMPLED, 2),
        saved(FRAME.set_axis(list("abab")), 1),
        saved(FRAME.set_axis([17, 3, 250, 4]), 1),
        saved(FRAME.set_axis([17, 3, 250, 4]), 3),
        saved(FRAME.set_axis([0, 1, 2, 0]), 1),
        saved(FRAME.set_axis(pd.date_range("2026-01-01", periods=4)), 1),
        saved(FRAME.set_axis(pd.MultiIndex.from_product([["a", "b"], [0, 1]])), 1),
        saved(FRAME.set_axis(pd.MultiIndex.from_product([["a", "b"], [0, 1]])), 2),
        saved(pd.concat({"x": FRAME[["age", "dose"]], "y": FRAME[["label"]]}, axis=1), 1),
        saved(FRAME.set_axis([0, 1, "label"], axis=1), 1),
        FRAME.to_csv(sep=" "),
        FRAME.to_csv(sep=";", decimal=","),
        # numpy.savetxt
        savetxt(FRAME, header="age dose label"),
        savetxt(FRAME, header="age,dose,label"),
        savetxt(FRAME, header="age, dose, label", fmt="%10.3f"),
        savetxt(FRAME, header="age,dose,label", delimiter=","),
        savetxt(FRAME, header="age dose label", delimiter=","),
        savetxt(FRAME, header="age,dose,label", delimiter=",", comments="#"),
        savetxt(FRAME, header="the label is last\nage dose label", footer="seed 42"),
    ],
)
def test_spellings_of_one_table(content, tmp_path):
    data = read_labelled_data(written(tmp_path, content), "label")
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
        (with_first_column("", [0.5, 1.5, 2.5, 3]), "line 2, column 1: the column has no name"),
        (with_first_column("", [0.5, 0, 0.5, 0]), "list 'Unnamed: 0' under `ignore`"),
        (RESAMPLED.reset_index().to_csv(index=False), "'index': .* number the rows"),
        (with_first_column("level_1", [5, 2, 5, 0]), "'level_1': .* number the rows"),
        (with_first_column("X", [3, 1, 4, 2]), "'X': .* number the rows"),
        (with_first_column("Proband", [3, 1, 0, 2]), "'Proband': .* number the rows"),
        (with_first_column("PassengerId", [30, 1, 14, 2]), "'PassengerId': .* number the rows"),
        (RESAMPLED.to_csv(sep="\t", index_label=False), "line 1: the header has one name too few"),
        (with_first_column("", [7, "NA", 9, 4]), "column 1: the column has no name"),
        ("a,,label\n5,0,0\n7,1,1\n", "line 2, column 2: the column has no name"),
        ("a,b,label\n31,0,5,0\n45,1,25,1\n", "one name too few.* decimal commas"),
        ("a,b,label\n3.1,0,1,7\n4.5,1,0,8\n", "line 2, column 4: the column has no name"),
        (FRAME.set_axis([9, 2, 4, 7]).reset_index().to_csv(), "'index': .* number the rows"),
        (with_first_column("patient_id", [101, 102, 107, 104]), "seems to number the rows"),
        (with_first_column("No.", [1, 2, 3, 4]), "seems to number the rows"),
        (with_first_column("Proband", [0, 1, 2, 3]), "'Proband': .* move it behind another"),
        (saved(pd.read_csv(io.StringIO(with_first_column("day", [1, 2, 3, 4]))), 1), "'day'"),
        ('"","X","a","label"\n"1",4,5,0\n"2",9,7,1\n', "column 'X': .* under `ignore`"),
        (savetxt(FRAME), "add a header, or set `label` to one of V1 to V3"),
        (relabelled("yes", "–"), "line 3, column 'label': the label is missing"),
        (CLEAN.replace(",1\n", ",.\n"), "line 3, column 'label': the label is missing"),
        (relabelled("#DIV/0!", "yes"), "line 2, column 'label': the label is missing"),
        (
            CLEAN.replace(",1\n", ",unknown\n"),
            "line 3, column 'label': 'unknown' .* may be a missing label",
        ),
        ("a,b,y\n1,5,label\n2,7,other\n3,6,label\n", "has no column 'label'"),
        ("1,5,label\n2,7,other\n3,6,label\n", "line 1 holds values where the header should be"),
        (CLEAN.replace("0.25", "2026_01"), "'2026_01' is not a number"),
        (CLEAN.replace("0.25", "inf"), "'inf' is not a number"),
        (CLEAN.replace("45", '"45'), "line 3: a quotation mark is not closed"),
        (CLEAN.replace("dose", '"do\nse"').replace("0.25", "x"), "line 4, column"),
        ("a,label\n1.200,0\n950,1\n", "'1.200' may be a decimal or thousands"),
        ('a,label\n"1,234",0\n950,1\n', "'1,234' may be a decimal or thousands"),
        ("a,label\n1,0\n0.99999994,1\n1.0000001,1\n", "constant, up to rounding"),
        ("a,label\n0,0\n5.55111512312578E-17,1\n-1.1102230246251565e-16,1\n", "is constant"),
        ("a\tlabel\n1.234\t0\n950\t1\n", "'1.234' may be a decimal or thousands"),
        ("a\tlabel\n1.200\t0\n85\t1\n", "'1.200' may be a decimal or thousands"),
        ("a;label\n1.200;0\n950;1\n", "line 2, column 'a': '1.200' may be a decimal or thousands"),
        ("a;b;label\n1,5;1.200;0\n2;950;1\n", "line 2, column 'b': '1.200' among decimals"),
        pytest.param(workbook(), 'Excel workbook.*"CSV UTF-8"', id="xlsx"),
        pytest.param(gzip.compress(CLEAN.encode(), mtime=0), "binary file", id="gzip"),
        ("age,label\n", "no rows below its header"),
        ("\n", "is empty"),
        ("", "is empty"),
    ],
)
def test_faulty_tables_name_the_place(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Logistic(data=written(tmp_path, content)).build()


@pytest.mark.parametrize(
    ("name", "keys", "names", "second_row"),
    [
        ("index_saved_twice.csv", {}, ["age", "dose"], [45, 1.25]),
        ("r_row_names.csv", {}, ["age", "dose"], [45, 1.25]),
        ("boolean_feature.csv", {}, ["age", "dose", "s"], [45, 1.25, 0]),
        ("factor.csv", {"categorical": ["sex"]}, ["age", "sex=m"], [45, 0]),
        ("quoted_semicolons.csv", {"ignore": ["tags"]}, ["age", "dose"], [45, 1.25]),
        ("savetxt_header.csv", {}, ["age", "dose"], [45, 1.25]),
        ("windows_1252.csv", {}, ["âge", "dose µg"], [45, 1.25]),
        ("utf16.txt", {}, ["âge", "dose µg"], [45, 1.25]),
    ],
)
def test_exported_files_load(name, keys, names, second_row):
    data = read_labelled_data(FILES / "data" / name, "y", **keys)
    assert (data.names, data.features[1].tolist()) == (names, second_row)
    assert data.signs[:2].tolist() == [-1, 1]
    assert Logistic(data=FILES / "data" / name, label="y", **keys).build().d == len(names) + 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("constant_to_rounding.csv", "column 'total' is constant"),
        ("thousands.tsv", "line 2, column 'income': '1.200' may be .* set `decimal`"),
        ("dash_for_missing.csv", "line 3, column 'y': the label is missing"),
        ("factor.csv", "line 2, column 'sex': 'm' is not a number; .* `categorical`"),
    ],
)
def test_doubtful_files_are_refused(name, message):
    with pytest.raises(InputError, match=message):
        Logistic(data=FILES / "data" / name, label="y").build()


@pytest.mark.parametrize(
    ("decimal", "incomes"), [(",", [1200, 950, 12500]), (".", [1.2, 950, 12.5])]
)
def test_decimal_settles_the_doubt(decimal, incomes):
    data = read_labelled_data(FILES / "data/thousands.tsv", "y", decimal=decimal)
    assert data.features[:3, 0].tolist() == incomes


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("day", [1, 2, 4, 7], None),
        ("X", [12, 5, 7, 9], None),
        ("index", [0.5, 1.5, 0.25, 2], None),
        ("level_1", [0, 1, 1, 0], None),
        ("paid", [12, 5, 7, 9], None),
        ("seconds", [1.2e-15, 3.4e-15, 2.2e-15, 9e-15], None),
        ("# of visits", [3, 1, 1, 2], None),
        ("time", [1_700_000_000 + k for k in (0, 1, 1, 3)], None),
        ("mass", [1e8 + k for k in (0.5, 1, 1.25, 3)], None),
        ("charge", [1.6e-19, 3.2e-19, 0, 4.8e-19], None),
        ("smoker", ["TRUE", "FALSE", "true", "False"], [1, 0, 1, 0]),
        ("income", ['"1,200.5"', 950, '"2,000,000"', "−3"], [1200.5, 950, 2e6, -3]),
        ("income", ["1\xa0200.5", 950, "1'000", 3], [1200.5, 950, 1000, 3]),
    ],
)
def test_real_features_are_kept(name, cells, values, tmp_path):
    path = written(tmp_path, with_first_column(name, cells))
    assert read_labelled_data(path, "label").features[:, 0].tolist() == (values or cells)
    assert Logistic(data=path).build().d == 4


@pytest.mark.parametrize(
    "cells", [["a;b", "a;c", "b;c", "c;d"], ["1;2;3;4;5;6"] * 4, ["# 1", "#2", "# 3", "4 5 6 7 8"]]
)
def test_an_ignored_column_may_hold_anything(cells, tmp_path):
    path = written(tmp_path, with_first_column("tags", cells))
    assert read_labelled_data(path, "label", ignore=("tags",)).features.tolist() == FEATURES


@pytest.mark.parametrize(
    ("content", "label"),
    [
        (savetxt(FRAME), "V3"),
        ("# " + relabelled("n", "y").replace("label", "y"), "y"),
        (savetxt(FRAME, header="Made up"), "V3"),
        (relabelled("no", "yes").partition("\n")[2], "V3"),
        (FRAME.set_axis([0, 1, 2], axis=1).to_csv(index=False), "2"),
        (FRAME.set_axis([0, 1, 2], axis=1).to_csv(), "2"),
        (CLEAN.replace("label", "décès").encode("cp1252"), "Décès"),
    ],
)
def test_labels_by_number_or_with_accents(content, label, tmp_path):
    data = read_labelled_data(written(tmp_path, content), label)
    assert (data.features.tolist(), data.signs.tolist()) == (FEATURES, [-1, 1, 1, -1])


@pytest.mark.parametrize("cells", [["north", "east", "west", "west"], [9, 2, 10, 10]])
def test_categorical_columns_are_coded_as_in_pandas(cells, tmp_path):
    path = written(tmp_path, with_first_column("site", cells))
    classes = pd.Series(cells)
    expected = np.column_stack([pd.get_dummies(classes, drop_first=True), FEATURES])
    data = read_labelled_data(path, "label", categorical=("site",))
    np.testing.assert_array_equal(data.features, expected)


@pytest.mark.parametrize(
    ("cells", "keys", "message"),
    [
        (["a", "NA", "b", "a"], {}, "line 3, column 'site': a value is missing"),
        (
            ["AA", "Aa", "aa", "BB"],
            {},
            "line 3, .* 'Aa' differs from 'AA' on line 2 .* letter case",
        ),
        (["1.1", "2", "1.10", "2"], {}, "'1.10' differs from '1.1'"),
        (["25", "025", "3", "3"], {}, "'025' differs from '25'"),
        (['"1,000"', "1", "3", "3"], {}, "'1' differs from '1,000'"),
        (["a"] * 4, {}, "this column has 1;"),
        (["a", "b"] * 2, {"ignore": "site"}, "remove it from `categorical`"),
    ],
)
def test_faulty_categorical_columns(cells, keys, message, tmp_path):
    path = written(tmp_path, with_first_column("site", cells))
    with pytest.raises(InputError, match=message):
        Logistic(data=path, categorical="site", **keys).build()


@given(
    values=arrays(float, (5, 3), elements=st.floats(-1e300, 1e300)),
    index=st.lists(st.integers(0, 999), min_size=5, max_size=5, unique=True),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    label=st.text("aeéüßµ°€ñøÅ²", min_size=1, max_size=8).map(lambda text: f"y{text}"),
)
def test_what_pandas_writes_is_read_exactly(
    values, index, marks, encoding, label, tmp_path_factory
):
    path = tmp_path_factory.mktemp("frame") / "data.csv"
    frame = pd.DataFrame(values, index, list("abc")).assign(**{label: [0, 1, 1, 0, 1]})
    frame.to_csv(path, sep=marks[0], decimal=marks[1], encoding=encoding)
    data = read_labelled_data(path, label, decimal=marks[1])
    np.testing.assert_array_equal(data.features, values)


@pytest.mark.parametrize("separator", ",\t| ")
@pytest.mark.parametrize("cells", [["1.234", "2.500", "12"], ["1.200", "2.500", "3.100"]])
def test_three_decimals_are_not_thousands(cells, separator, tmp_path):
    content = "a,label\n{},0\n{},1\n{},1\n".format(*cells).replace(",", separator)
    data = read_labelled_data(written(tmp_path, content), "label")
    assert data.features[:, 0].tolist() == [float(cell) for cell in cells]


def noise_columns():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 40))
    parts = rng.random((40, 9), np.float32)
    total = (parts / parts.sum(axis=1, keepdims=True)).sum(axis=1)
    return {
        "residue": (a + b) - a - b,
        "large residue": (1e3 * a + b) - 1e3 * a - b,
        "float32 sum": total.astype(float),
        "large float32 sum": (total * np.float32(1e5)).astype(float),
        "tenth digit": 1 + 1e-10 * rng.integers(-1, 2, 40),
        "sine": np.sin(np.arange(1, 41) * np.pi),
    }


def one_feature(folder, values, digits):
    frame = pd.DataFrame({"a": values, "label": np.arange(len(values)) % 2})
    return Logistic(data=written(folder, frame.to_csv(index=False, float_format=f"%.{digits}G")))


@pytest.mark.parametrize("digits", [6, 8, 11, 15, 17])
@pytest.mark.parametrize("name", noise_columns())
def test_rounding_noise_is_refused_at_any_precision(name, digits, tmp_path):
    with pytest.raises(InputError, match="'a' is constant, up to rounding"):
        one_feature(tmp_path, noise_columns()[name], digits).build()


def test_a_residue_of_large_numbers_is_refused_if_saved_in_full(tmp_path):
    a, b = np.random.default_rng(0).random((2, 40))
    with pytest.raises(InputError, match="'a' is constant, up to rounding"):
        one_feature(tmp_path, (1e5 * a + b) - 1e5 * a - b, 15).build()


@pytest.mark.parametrize(("offset", "unit"), [(2_460_000, 0.1), (1.7e9, 9), (0, 1e-11), (0, 1e-20)])
def test_an_offset_or_a_tiny_unit_changes_nothing(offset, unit, tmp_path):
    values = np.random.default_rng(0).normal(size=40)
    plain = one_feature(tmp_path, values, 17).build()
    moved = one_feature(tmp_path, offset + unit * values, 17).build()
    np.testing.assert_allclose(moved.mode, plain.mode, atol=1e-6)


def test_a_column_of_decimals_or_thousands_gives_one_posterior(tmp_path):
    content = "a\tlabel\n1.200\t0\n2.500\t1\n13.400\t0\n45.000\t1\n"
    path = written(tmp_path, content)
    decimals, thousands = (Logistic(data=path, decimal=mark).build() for mark in (None, ","))
    np.testing.assert_allclose(decimals.mode, thousands.mode)


@pytest.mark.parametrize("notes", [["x", "", "x", "x"], ["", "x", "", ""], ["x " * 70_000] * 4])
def test_no_note_loses_a_row(notes, tmp_path):
    frame = FRAME.set_axis(["# 1", "# 2", "A3", "A4"]).assign(note=notes)
    path = written(tmp_path, frame.to_csv(index_label="id"))
    assert read_labelled_data(path, "label", ignore=("id", "note")).features.tolist() == FEATURES


def test_a_count_is_a_feature_behind_another_column(tmp_path):
    content = FRAME.assign(day=[1, 2, 3, 4]).to_csv()
    data = read_labelled_data(written(tmp_path, content), "label")
    assert data.features[:, 2].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("marks", "wrong"),
    [(m, wrong) for m in (",.", ";,", "\t,", " .") for wrong in ",;\t| " if wrong != m[0]],
)
def test_a_wrong_separator_is_named(marks, wrong, tmp_path, monkeypatch):
    monkeypatch.setattr("ulastudy.targets.readers.tables._separator", lambda lines: wrong)
    for names in (True, False):
        options = {"sep": marks[0], "decimal": marks[1], "header": names, "index": names}
        with pytest.raises(InputError, match="Cells were split at"):
            checked_matrix(written(tmp_path, NAMED.to_csv(**options)))
        with pytest.raises(InputError, match="Cells were split at"):
            read_labelled_data(
                written(tmp_path, FRAME.to_csv(**options)), "label" if names else "V3"
            )


def test_a_long_file_keeps_its_rows_and_line_numbers(tmp_path):
    values = np.random.default_rng(0).normal(size=(5000, 3))
    values[:, 2] = values[:, 2] > 0
    content = savetxt(values, header="a b label")
    data = read_labelled_data(written(tmp_path, content), "label")
    np.testing.assert_array_equal(data.features, values[:, :2])
    with pytest.raises(InputError, match="line 5003, column 4: the column has no name"):
        read_labelled_data(written(tmp_path, content + "\n1 2 0 7\n"), "label")


@pytest.mark.parametrize("library", ["charset_normalizer", "clevercsv"])
def test_importing_the_targets_loads_no_reading_library(library):
    code = f"import sys, ulastudy.targets; sys.exit({library!r} in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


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


@pytest.mark.parametrize(
    "content",
    [
        (FILES / "matrices/r_unnamed.csv").read_text(),
        (FILES / "matrices/r_unnamed.csv").read_text().replace(",", ";").replace(".", ","),
        (FILES / "matrices/r_unnamed.csv").read_text().replace('"",', "").replace(",", " "),
        (FILES / "matrices/savetxt_header.txt").read_text(),
        savetxt(SIGMA, header="Covariance 2026\nseed 42", footer="end", fmt="%8.3f"),
        savetxt(SIGMA, header="a,b,c", delimiter=","),
        "Exported,2026\n" + NAMED.to_csv(),
        "Trial of 3 May; 1 if cured, else 0\n" + savetxt(SIGMA),
        "sep=;\n" + NAMED.to_csv(sep=";", decimal=","),
        NAMED.to_csv(sep="\t").encode("utf-16"),
        NAMED.to_csv(index_label="variable"),
        NAMED.to_csv(header=False),
        NAMED.to_csv(index_label=False),
        NAMED.reset_index(drop=True).to_csv(),
        NAMED.set_axis([0, 1, 2], axis=1).to_csv(),
        NAMED.set_axis(["x", "y", "z"]).to_csv(),
        saved(NAMED, 2),
        saved(pd.DataFrame(SIGMA), 2),
        saved(pd.DataFrame(SIGMA), 3),
        pd.DataFrame(SIGMA).to_csv(header=False),
        pd.DataFrame(SIGMA, [7, 3, 12], [7, 3, 12]).to_csv(),
        pd.DataFrame(SIGMA, [2024, 2025, 2026], [2024, 2025, 2026]).to_csv(index_label="year"),
        pd.DataFrame(SIGMA, [0.5, 1.5, 2.5], ["t", "u", "v"]).to_csv(index=False),
        pd.DataFrame(SIGMA, *[pd.MultiIndex.from_product([["x"], list("abc")])] * 2).to_csv(),
    ],
)
def test_exported_matrices_load(content, tmp_path):
    np.testing.assert_array_equal(checked_matrix(written(tmp_path, content)), SIGMA)


@given(
    factor=st.integers(2, 4).flatmap(lambda d: arrays(int, (d, d), elements=st.integers(-2, 2))),
    separator=st.sampled_from(",;\t"),
    header=st.booleans(),
    index=st.booleans(),
)
def test_small_whole_entries_are_not_taken_for_names(
    factor, separator, header, index, tmp_path_factory
):
    matrix = factor @ factor.T + np.eye(len(factor), dtype=int)
    path = tmp_path_factory.mktemp("matrix") / "sigma.csv"
    pd.DataFrame(matrix).to_csv(path, sep=separator, header=header, index=index)
    np.testing.assert_array_equal(checked_matrix(path), matrix)


def test_a_matrix_in_mixed_units_is_accepted():
    target = Gaussian(covariance=FILES / "matrices/mixed_units.csv").build(0)
    np.testing.assert_allclose(target.precisions, [1e-10, 1e8], rtol=1e-14)


def test_mixed_units_leave_every_eigenvalue_accurate():
    units = np.array([1e-6, 1e6, 1, 1e-3, 1e4])
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(5, 12))) * np.outer(units, units)
    with mpmath.workdps(60):
        values, vectors = mpmath.eigsy(mpmath.matrix(matrix.tolist()))
    target = Gaussian(precision=matrix).build(0)
    np.testing.assert_allclose(target.precisions, [float(value) for value in values], rtol=1e-12)
    overlap = target.basis.T @ np.array(vectors.tolist(), float)
    np.testing.assert_allclose(np.abs(overlap), np.eye(5), atol=1e-12)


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
        ("1e10,20\n20,1e-8\n", "its eigenvalues run from -1 to 3"),
        ("1,0\n0,0\n", "row 2, column 2 is 0; the diagonal must be positive"),
        ((FILES / "matrices/rows_in_other_order.csv").read_text(), "line 2.* not in the order"),
        (",0,1\n1,2,0.5\n0,0.5,1\n", "not in the order of the columns"),
        ('"V1" "V2"\n"2" 2 0.5\n"1" 0.5 1\n', "not in the order of the columns"),
        (",a,b\n1,2,0.5\n0,0.5,1\n", r"has shape \(2, 3\)"),
        (",a,b,note\na,2,0.5,new\nb,0.5,1,old\n", "column 4: 'new' is not a number"),
        ("1,25\n", r"has shape \(1, 2\)"),
        ("a,2,1,\nb,1,3,0\nc,0,0,4\n", r"has shape \(2, 3\)"),
        (",a.1,b.1\nB 1,2,0.5\nA 1,0.5,1\n", "not in the order of the columns"),
        ("12.500\t950\n950\t1.200\n", "'12.500' may be a decimal or thousands"),
        ("a,b\n", "holds no numbers"),
        ("1,0\n,1\n", "line 2, column 1: a value is missing"),
    ],
)
def test_faulty_matrices_are_refused_as_such(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Gaussian(precision=written(tmp_path, content)).build(0)
