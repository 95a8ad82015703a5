"""A month's briefs as files: one page each, the news on top, and nothing of any other group."""

import io
import subprocess
from datetime import date

import numpy as np
import pikepdf
import polars as pl
import pytest
from fontTools.ttLib import TTFont

from fitsheet.config import make_config
from fitsheet.run.stages import run_config
from reports import all_text

LAST = date(2024, 12, 1)
HEADLINE = "<b>Quixley</b> & {{ 7 * 7 }} lead"
NAMES = ["Quixley", "Zwolle", "Tromsø"]


@pytest.fixture(scope="module")
def latest(tmp_path_factory):
    """Zwolle has sent nothing for December, and Quixley's sales leapt."""
    months = pl.DataFrame({"month": pl.date_range(date(2021, 1, 1), LAST, "1mo", eager=True)})
    rows = pl.DataFrame({"store": NAMES}).join(months, how="cross", maintain_order="left_right")
    sales, spend, visits = np.random.default_rng(1).uniform(190, 210, (3, rows.height))
    rows = rows.with_columns(sales=sales, spend=spend, visits=visits)
    model = {"y": ["sales", "spend", "visits"], "x": "month", "time": "month", "by": "store"}
    report = {"audience": "manager", "split_by": "store", "headline": HEADLINE}
    settings = {"model": model, "predict": {"horizon": 3}, "execution": {"workers": 1}}
    output, is_last = tmp_path_factory.mktemp("briefs"), pl.col("month") == LAST
    run_config(make_config(settings | {"report": {"formats": []}}), output, frame=rows.filter(~is_last))
    rows = rows.filter(~is_last | (pl.col("store") != "Zwolle"))
    rows = rows.with_columns(sales=pl.when(is_last, store="Quixley").then(900).otherwise("sales"))
    assert not run_config(make_config(settings | {"report": report}), output, frame=rows).warnings
    return output / "latest"


def pages(path):
    text = subprocess.check_output(["pdftotext", path, "-"], text=True)
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


def test_the_whole_brief_has_the_headline_as_text_then_missing_data_then_the_surprise(latest):
    first, *others = pages(latest / "report.pdf")
    assert len(others) <= 1
    order = [
        HEADLINE,
        "Zwolle: No figures arrived for Dec 2024.",
        "Quixley: Unusually high sales for Dec 2024: 900, against",
    ]
    assert sorted(order, key=first.index) == order
    page = (latest / "report.html").read_text()
    assert "&lt;b&gt;Quixley&lt;/b&gt; &amp; {{ 7 * 7 }} lead" in page
    assert 'href="split/Zwolle.html"' in page


def test_a_month_that_is_over_is_not_told_as_one_to_come(latest):
    (late,) = pages(latest / "split" / "Zwolle.pdf")
    assert "Dec 2024 was probably about" in late and "For Dec 2024, expect" not in late


def test_a_split_brief_is_one_page_with_its_own_news_and_a_chart_for_each_y(latest):
    (late,), (surprised,) = (pages(latest / "split" / f"{name}.pdf") for name in ("Zwolle", "Quixley"))
    assert late.count("No figures arrived for Dec 2024.") == 1
    assert late.index("No figures arrived") < late.index("for Nov 2024:")
    assert "900" not in late.partition("Likely range")[0] and "No figures" not in surprised
    assert surprised.count("Likely range") == 3
    assert (latest / "split" / "Quixley.html").read_text().count("<svg") == 3


@pytest.mark.parametrize("suffix", [".pdf", ".html"])
@pytest.mark.parametrize("own", NAMES)
def test_a_split_brief_names_no_other_group(latest, own, suffix):
    text = all_text(latest / "split" / f"{own}{suffix}")
    assert {name for name in NAMES if name in text} == {own}
    assert "7 * 7" not in text


def test_briefs_that_were_set_together_keep_nothing_of_each_other(latest):
    """Neither a page, a chart or a bookmark, nor a choice of letters in the fonts."""

    def letters(pdf):
        fonts = [
            item["/FontFile2"] for item in pdf.objects if isinstance(item, pikepdf.Dictionary) and "/FontFile2" in item
        ]
        (serif,) = (font for font in map(TTFont, (io.BytesIO(each.read_bytes()) for each in fonts)) if is_serif(font))
        return {chr(code) for code in serif.getBestCmap()}

    def is_serif(font):
        return "name" in font and "Serif" in font["name"].getDebugName(1)

    with pikepdf.open(latest / "split" / "Zwolle.pdf") as pdf:
        objects = [item for item in pdf.objects if isinstance(item, pikepdf.Dictionary | pikepdf.Stream)]
        assert sum(item.get("/Type") == "/Page" for item in objects) == 1
        assert "/Outlines" not in pdf.Root and "/Names" not in pdf.Root
        assert str(pdf.docinfo["/Title"]).endswith(": Zwolle")
        painted = {str(each.operands[0]) for each in pikepdf.parse_content_stream(pdf.pages[0], "Do")}
        assert set(pdf.pages[0].Resources.XObject.keys()) == painted
        assert letters(pdf) >= set("QJKX") and "ø" not in letters(pdf)
