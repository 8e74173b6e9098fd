"""The forms in which an experiment tells the report what it found."""

from enum import IntEnum
from typing import NamedTuple

import pandas as pd


class Rank(IntEnum):
    """How widely a finding is told. Each rank is also told wherever the lower ones are."""

    DETAIL = 0  # in the experiment's section of the report
    LEADING = 1  # on the terminal, which has about 20 lines for the whole study
    ANSWER = 2  # at the top of the report, so it must make sense on its own


class Finding(NamedTuple):
    """One or two whole sentences on one line, whose conclusions follow from the data."""

    text: str
    figure: str = ""  # the name of the figure that shows it
    rank: Rank = Rank.DETAIL
    in_a_table: bool = False  # so its section of the report does not repeat it


class Table(NamedTuple):
    """The report folds it away if it is long."""

    title: str
    note: str
    rows: pd.DataFrame
    rank: Rank = Rank.DETAIL  # ANSWER moves it to the top of the report
