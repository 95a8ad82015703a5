"""Charts take the room that the layout leaves, whatever the styles."""

import re
from itertools import combinations

import numpy as np
import pytest

WORD = re.compile(r'xMin="(\S+)" yMin="(\S+)" xMax="(\S+)" yMax="(\S+)">([^<]*)<')
RIGHT_MARGIN, BOTTOM_MARGIN, FOOTER = 550, 799, 805  # Points, on A4.
SHOPS = ("Calm", "Wild")


@pytest.fixture(scope="module")
def shops(fitted, rendered, edition_of, tmp_path_factory):
    """`shops(css)` is a report on two shops. Wild has outliers to list, so its page has less room."""
    chance = np.random.default_rng(5)
    x = chance.uniform(10, 50, 160)
    y = 1e7 + 4e5 * x + chance.normal(0, 1e6, 160)
    y[-5:] += 3e7

    def report(css="", formats=("pdf", "html")):
        settings = {"sections": ["summary", "ranking", "groups"], "formats": formats}
        if css:
            settings["templates"] = tmp_path_factory.mktemp("templates")
            (settings["templates"] / "styles").mkdir()
            (settings["templates"] / "styles" / "custom.css").write_text(css)
        frame = {"shop": np.repeat(SHOPS, 80), "x": x, "y": y}
        points = {"at": [{"x": 20}, {"x": 30}, {"x": 70}]}
        return rendered(edition_of(fitted(frame, {"by": "shop"}, predict=points, report=settings)))

    return report


def words_by_page(report):
    pages = report.poppler("pdftotext", "-bbox").split("<page ")[1:]
    return [[(*map(float, box), text) for *box, text in WORD.findall(page)] for page in pages]


def main_chart_height(report, shop):
    return int(re.search(rf">{shop}</h3>.*?viewBox=\"0 0 \d+ (\d+)", report.html, re.DOTALL)[1])


def overlaps(words):
    """Pairs of words of which one is printed over the middle of the other."""
    return [
        (one[4], other[4])
        for one, other in combinations(words, 2)
        if min(one[2], other[2]) - max(one[0], other[0]) > 1 and one[1] < (other[1] + other[3]) / 2 < one[3]
    ]


def test_a_full_page_has_smaller_charts_and_ends_at_the_foot_of_its_sheet(shops):
    report = shops()
    *_, calm, wild = pages = words_by_page(report)
    assert len(pages) == 4
    assert main_chart_height(report, "Wild") < main_chart_height(report, "Calm")
    assert BOTTOM_MARGIN - 5 < max(word[3] for word in wild if word[3] < FOOTER) < BOTTOM_MARGIN + 1
    assert not overlaps(calm) + overlaps(wild)


@pytest.mark.parametrize("css", ["html {font-size: 14px}", "table, dl {font-size: 16px; line-height: 26px}"])
def test_larger_type_gives_sound_pages(shops, css):
    report = shops(css)
    for words in words_by_page(report):
        assert not overlaps(words)
        assert max(word[2] for word in words) < RIGHT_MARGIN + 1
        assert not [word for word in words if BOTTOM_MARGIN + 1 < word[3] < FOOTER]
    pages = report.pages()
    assert "Needs attention" in pages[0]
    assert "Contents" in pages[0]
    assert "Normal quantile plot" in pages[-2]
    assert "R² Page" in " ".join(pages)
    assert re.match(r"Y against x Wild, continued Checks .* Flagged rows .* At 70", pages[-1])


def test_the_next_section_follows_a_summary_that_runs_over(shops):
    second = shops(".finding {font-size: 50px; line-height: 90px}").pages()[1]
    assert re.search("Contents .* Table of groups Those that", second)


def test_a_hidden_chart_leaves_the_report_whole(shops):
    assert "Normal quantile plot" not in " ".join(shops(".charts {display: none}").pages())


def test_without_a_pdf_every_chart_has_its_full_height(shops):
    report = shops(formats=["html"])
    assert main_chart_height(report, "Wild") == main_chart_height(report, "Calm") == 350
