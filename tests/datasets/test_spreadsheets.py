"""Our tables mean the same in Excel as in pandas."""

import calendar
import codecs
import io
import re

import pandas as pd
from helpers import ROOT, every_statement

from ulastudy.common.status import Status
from ulastudy.datasets.claims import as_shown
from ulastudy.datasets.netcdf import read_datasets, write_csv
from ulastudy.report.claims import all_claims

PUBLISHED = ROOT / "results/published"
MONTHS = "|".join([*calendar.month_name[1:], *calendar.month_abbr[1:], "sept"])
CONVERTED = re.compile(
    rf"""\s*(
        [-+=@\#].*                          # a formula or an error value
      | true | false
      | [\d\s.,:/()%$€£+-]*\d(e|am|pm|[\d\s.,:/()%$€£+-])*  # a number, a time or a date in digits
      | [\d\s.,/-]*({MONTHS})[\d\s.,/-]*\d  # a date with a month's name
      | \d+[\s./-]*({MONTHS})
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def converted(texts):
    """Those that Excel would not keep as text."""
    return [text for text in texts if CONVERTED.fullmatch(text)]


def test_the_check_knows_what_excel_converts():
    texts = ["(5)", "(4.1)", "1e5", "3/4", "10%", "SEPT2", "1-Mar", "TRUE", "=A1", "-inf", "2 pm"]
    assert converted(texts) == texts


def test_every_statement_and_status_stays_text():
    texts = [text for s in every_statement() for text in (s.statement, s.quantity)]
    assert converted([*texts, *Status]) == []


def published_tables():
    yield as_shown(all_claims(read_datasets(PUBLISHED.glob("*.nc"))))
    yield from (pd.read_csv(path) for path in PUBLISHED.rglob("*.csv") if path.stem != "claims")


def test_the_full_studys_tables_keep_their_text_and_read_back(tmp_path):
    for table in published_tables():
        write_csv(tmp_path / "table.csv", table)
        assert (tmp_path / "table.csv").read_bytes().startswith(codecs.BOM_UTF8)
        read = pd.read_csv(tmp_path / "table.csv")
        plain = io.StringIO(table.to_csv(index=False))
        pd.testing.assert_frame_equal(read, pd.read_csv(plain), check_dtype=False, rtol=1e-9)
        words = read.select_dtypes(exclude="number").stack().dropna().unique()
        assert converted([*read.columns, *words]) == []
        assert not read.isin([-float("inf")]).any(axis=None)  # Excel takes -inf for a formula
