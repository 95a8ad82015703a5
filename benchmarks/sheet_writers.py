"""Measures the CPU time that our sheet writer takes, beside the libraries that could replace it."""

import io
import time

import numpy as np
import polars as pl
from xlsxwriter import Workbook

from fitsheet.render.sheets import Body, fill, reserve_body

ROWS, COLUMNS = 100_000, 12


def ours(frame: pl.DataFrame) -> None:
    archive = io.BytesIO()
    with Workbook(archive, {"in_memory": True}) as book:
        reserve_body(book, book.add_worksheet())
    fill(archive, {0: Body(frame, frozenset())})


def plain_xlsxwriter(frame: pl.DataFrame) -> None:
    with Workbook(io.BytesIO(), {"constant_memory": True}) as book:
        write = book.add_worksheet().write_number
        for number, row in enumerate(frame.iter_rows()):
            for place, value in enumerate(row):
                write(number, place, value)


def polars_write_excel(frame: pl.DataFrame) -> None:
    frame.write_excel(io.BytesIO())


if __name__ == "__main__":
    numbers = pl.DataFrame(np.random.default_rng(1).normal(size=(ROWS, COLUMNS)))
    for writer in (ours, plain_xlsxwriter, polars_write_excel):
        start = time.process_time()
        writer(numbers)
        print(f"{writer.__name__:20} {time.process_time() - start:.1f} s")
