"""The cells that were asked for but have no result."""

from collections.abc import Iterator

import pandas as pd

from ulastudy.common.status import Status
from ulastudy.common.wording import counted
from ulastudy.datasets.tidy import Datasets, table_of
from ulastudy.report.places import place_in_words


def censored_cells(datasets: Datasets) -> pd.DataFrame:
    rows = []
    for name, dataset in datasets.items():
        for row in table_of(dataset, "status").to_dict("records"):
            if row["status"] != Status.OK:
                place = {str(axis): row[axis] for axis in dataset["status"].dims}
                rows.append((f"{name}.nc", place_in_words(place), row["status"]))
    return pd.DataFrame(rows, columns=["file", "cell", "status"])


def censored_sentences(cells: pd.DataFrame) -> Iterator[str]:
    """One for each status, which gives the reason and the mend."""
    if cells.empty:
        yield "No cell is censored: each has a result."
    for status, rows in cells.groupby("status"):
        mark = "FAILED" if status == Status.DIVERGED else "Censored"
        example = rows["cell"].iloc[0] if len(rows) == 1 else f"such as {rows['cell'].iloc[0]}"
        yield f"{mark}: there is no result in {counted(len(rows), 'cell')}, {example} ({status})."
