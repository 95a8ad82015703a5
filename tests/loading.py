"""One small table in many forms, and a short way to load it."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from fitsheet.config import make_config
from fitsheet.load import load
from fitsheet.tables.dataset import Dataset

MODEL = {"y": "sales", "x": "ad_spend", "by": "region", "time": "date"}
NAMES = ("date", "region", "ad_spend", "sales")
ROWS = [
    (date(2024, month, 15), region, 900.25 + 211 * month + 37 * index, 2500.5 + 650 * month + 91 * (month * index % 4))
    for index, region in enumerate(("Köln", "North", "West"))
    for month in range(1, 5)
]
FRAME = pl.DataFrame(ROWS, NAMES, orient="row")


def lines(separator=",", day=str, number=str, rows=ROWS):
    """The header and the rows, as lines of text."""
    cells = [NAMES, *((day(when), region, number(x), number(y)) for when, region, x, y in rows)]
    return [separator.join(row) for row in cells]


def text(*parts):
    return "".join(f"{line}\n" for part in parts for line in ([part] if isinstance(part, str) else part))


@dataclass
class Loaded:
    dataset: Dataset
    rows: pl.DataFrame

    @property
    def table(self):
        """In the form of `ROWS`."""
        day = pl.col("time_value").cast(pl.Int32).cast(pl.Date)
        rows = self.rows.join(self.dataset.labels, "group_id", maintain_order="left")
        return rows.select(day, "label", "x_0", "y_value").rows()

    @property
    def notes(self):
        return "\n".join(note.text for note in self.dataset.ledger.notes)

    @property
    def warnings(self):
        return "\n".join(note.text for note in self.dataset.ledger.notes if note.needs_attention)

    @property
    def dropped(self):
        return dict(self.dataset.ledger.dropped.group_by("reason").agg(pl.sum("rows")).rows())

    @property
    def groups(self):
        return dict(self.dataset.labels.select("label", "n").rows())

    @property
    def places(self):
        return self.dataset.ledger.locate(self.rows).select("source_file", "source_line").rows()


def loaded(folder, data=None, model=MODEL, frame=None, **sections):
    chunks = []
    config = make_config({"data": data, "model": model, **sections}, folder)
    dataset = load(config, chunks, scratch=folder, memory=1 << 30, threads=2, frame=frame)
    return Loaded(dataset, pl.concat(chunks))
