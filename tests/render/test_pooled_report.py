"""What a report says of pooled lines, whole and split."""

import re

import numpy as np
import polars as pl
import pytest

import fitsheet
from reports import Published, all_text, numbers_in

MODEL = {"y": "sales", "x": "price", "by": ["region", "store"], "controls": "clerk", "pool": True}


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return tmp_path_factory.mktemp("pooled")


@pytest.fixture(scope="module")
def report(output):
    """Four regions of two stores, and one whose only store has one row. Only the north has the clerk Zebedee."""
    rng = np.random.default_rng(4)
    store = np.append(np.repeat(np.arange(8), 7), 8)
    region = np.array(["north", "south", "east", "west", "isle"])[store // 2]
    clerk = np.where((region == "north") & (np.arange(57) % 2 == 0), "Zebedee", "Ann")
    price = np.append(rng.uniform(-1, 1, 56), 0)
    sales = 100 - 4 * price + 3 * rng.normal(size=57)
    frame = pl.DataFrame(
        {"region": region, "store": [f"s{n}" for n in store], "clerk": clerk, "price": price, "sales": sales}
    )
    settings = {"formats": ["html"], "split_by": "region"}
    return Published(fitsheet.analyse(frame, model=MODEL, report=settings), output)


def test_page_one_gives_what_the_groups_show_together_and_how_much_they_borrow(report):
    slopes = report.table("coefficients").filter(term="price")
    assert "taking the groups together, higher price went with lower sales" in report.text
    share = re.search(
        r"the median group borrows (\d+)% of its slope from the others, and 1 group borrows all", report.text
    )
    assert int(share[1]) == round(100 * slopes["borrowed"].median())


def test_a_page_leads_with_the_pooled_slope_and_has_its_own_beside_it(report):
    slope = report.table("coefficients").filter(term="price", store="s3").row(0, named=True)
    page = report.group_page("south / s3")
    (shown,) = numbers_in(re.search(r"(\S+) × price", page)[1])
    assert -shown == pytest.approx(slope["reported_estimate"], abs=0.06)
    share, own = numbers_in(re.search(r"It borrows \d+% from the other groups; its own rows give \S+", page)[0])
    assert (share, own) == pytest.approx((round(100 * slope["borrowed"]), slope["estimate"]), abs=0.06)


def test_a_group_of_one_row_says_that_its_line_is_not_its_own(report):
    page = report.group_page("isle / s8")
    assert "the other groups lend it a line" in report.table("groups").filter(store="s8")["reason"].item()
    assert "All of it is borrowed from the other groups" in page
    assert not re.search(r"\b0 × price", page)


def test_a_split_report_has_the_same_line_and_names_nothing_of_the_lenders(report, output):
    (file,) = (path for path in (output / "latest").rglob("*.html") if "isle" in str(path.relative_to(output)))
    text, equation = all_text(file), re.search(r"\S+ × price", report.group_page("isle / s8").replace("\xa0", " "))[0]
    assert equation in text.replace("\xa0", " ").replace("&nbsp;", " ")
    assert "All of it is borrowed" in text
    assert not re.search(r"Zebedee|\bnorth\b|\bsouth\b", text)
