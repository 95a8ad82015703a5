"""Publishes a run, and reads it back as a user would: the tables, the closing lines and the HTML report's text."""

import re
import subprocess
import zipfile
from functools import cached_property

import pikepdf
import polars as pl
import tinyhtml5

_UNREAD = re.compile(r"<(script|style|svg|head)\b.*?</\1>", re.DOTALL)  # Most of the file, and slow to parse.
_BLOCKS = {"p", "div", "td", "th", "dt", "dd", "h1", "h2", "h3", "li", "b"}


def _tag(element):
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else None


def _pieces(element):
    if _tag(element) is None:
        return
    yield element.text or ""
    for child in element:
        yield from _pieces(child)
        yield child.tail or ""
    if _tag(element) in _BLOCKS:
        yield " "


def text_of(element):
    return " ".join("".join(_pieces(element)).split())


def numbers_in(text):
    return [float(found.replace(",", "").replace("−", "-")) for found in re.findall(r"−?\d[\d,]*(?:\.\d+)?", text)]


def all_text(path):
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            return "".join(book.read(name).decode() for name in book.namelist())
    if path.suffix == ".pdf":
        with pikepdf.open(path) as document:
            objects = b"".join(
                item.unparse(resolved=True) for item in document.objects if isinstance(item, pikepdf.Object)
            )
        return subprocess.check_output(["pdftotext", path, "-"], text=True) + objects.decode("latin-1")
    return path.read_text()


class Published:
    def __init__(self, result, output):
        self.summary = " ".join(" ".join(result.write(output).summary).split())
        self._folder = (output / "latest").resolve()

    def table(self, name):
        return pl.read_parquet(self._folder / f"{name}.parquet")

    @cached_property
    def _page(self):
        markup = (self._folder / "report.html").read_text(encoding="utf-8")
        return tinyhtml5.parse(_UNREAD.sub("", markup), namespace_html_elements=False)

    @cached_property
    def text(self):
        return text_of(self._page)

    def group_page(self, label):
        (article,) = (each for each in self._page.iter("article") if text_of(each.find(".//h3")) == label)
        return text_of(article)

    def shown(self, *headings):
        """Every row, as {heading: text}, of the tables that have all these headings."""
        rows = []
        for table in self._page.iter("table"):
            names = [text_of(cell) for cell in table.findall("thead/tr/th")]
            if set(headings) <= set(names):
                rows += [dict(zip(names, map(text_of, row), strict=True)) for row in table.findall("tbody/tr")]
        return rows
