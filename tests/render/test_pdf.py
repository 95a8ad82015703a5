"""The PDF as a reader gets it: one document, although it was set in pieces."""

import io
import re

import numpy as np
import pikepdf
import pytest

STORES = [f"Store {number}" for number in range(1, 19)]


@pytest.fixture(scope="module")
def pages(store_report):
    return store_report.pages()


@pytest.fixture(scope="module")
def pdf(store_report):
    with pikepdf.open(io.BytesIO(store_report.files["report.pdf"])) as opened:
        yield opened


@pytest.fixture(scope="module")
def bookmarks(pdf):
    """Each bookmark's page number."""
    with pdf.open_outline() as outline:
        items = [item for top in outline.root for item in (top, *top.children)]
        return {item.title: pikepdf.Page(item.destination[0]).index + 1 for item in items}


def test_page_one_gives_the_answer(pages):
    assert "Higher Floor space went with higher Revenue in all 18 stores." in pages[0]
    assert re.search(r"The common slope within stores is \+\$9\.\d\d per m², but the stores differ", pages[0])
    assert "540 rows · 18 stores" in pages[0]
    assert re.search(r"Needs attention .*Store 12 ", pages[0])


def test_each_group_has_one_page_in_natural_order(pages, bookmarks):
    first = bookmarks["Group by group"]
    assert [bookmarks[store] for store in STORES] == list(range(first, first + 18))
    assert bookmarks["The data"] == first + 18
    for store in STORES:
        page = pages[bookmarks[store] - 1]
        assert page.startswith(f"Revenue by store {store} store · 30 rows")
        for part in ("Revenue = ", "Normal quantile plot", "Checks", "Coefficients", "Intervals: ", "At 70 m²"):
            assert part in page


def test_page_numbers_run_through_and_the_contents_agree(pages, bookmarks):
    for number, page in enumerate(pages, start=1):
        assert page.endswith(f"Finance · Mar 4, 2025 {number}")
    sections = [title for title in bookmarks if title not in ("Summary", *STORES)]
    assert {"How the slopes compare", "Table of groups", "Top outliers", "Methods", "Glossary"} < set(sections)
    for title in sections:
        assert re.search(rf"{title} {bookmarks[title]}\b", pages[0].partition("Contents")[2])
        assert title == "Group by group" or title in pages[bookmarks[title] - 1]


def test_the_table_of_groups_gives_and_links_each_page(pdf, pages, bookmarks):
    listed = range(bookmarks["Table of groups"] - 1, bookmarks["Top outliers"])
    text = " ".join(pages[index] for index in listed)
    targets = {pikepdf.Page(link.Dest[0]).index + 1 for index in listed for link in pdf.pages[index].Annots}
    for store in STORES:
        assert re.search(rf"{store} [●▲■] [^%]*% {bookmarks[store]}\b", text)
        assert bookmarks[store] in targets


def test_a_flagged_row_is_named_in_the_chart_and_in_the_table(pages, bookmarks):
    charts, _, table = pages[bookmarks["Store 7"] - 1].partition("Checks")
    assert "S184" in charts.partition("Revenue = ")[2]
    assert re.search(r"Flagged rows .* S184 [\d.]+ [\d,.]+ [\d,.]+ \+(8|9)\d\d\S* Outlier", table)


def test_nothing_leaves_the_margins_and_no_page_is_nearly_empty(store_report):
    for page in store_report.poppler("pdftotext", "-bbox").split("<page ")[1:]:
        boxes = [tuple(map(float, box)) for box in re.findall(r'xMin="(\S+)".*xMax="(\S+)" yMax="(\S+)"', page)]
        assert min(left for left, _, _ in boxes) > 45
        assert max(right for _, right, _ in boxes) < 551
        assert max(bottom for _, _, bottom in boxes if bottom < 805) > 200


def test_charts_are_vectors_with_alternative_text_in_the_bundled_fonts(store_report, pdf, pages, bookmarks):
    assert len(store_report.poppler("pdfimages", "-list").splitlines()) == 2
    fonts = store_report.poppler("pdffonts").splitlines()[2:]
    assert all("Source" in font and " yes " in font for font in fonts)
    assert len(fonts) < len(pages)
    marked = pikepdf.parse_content_stream(pdf.pages[bookmarks["Store 7"] - 1], "BDC")
    texts = [str(mark.operands[1].Alt) for mark in marked if mark.operands[0] == "/Figure"]
    assert len(texts) == 4
    assert "Store 7, 30 rows, with 1 outlier" in texts[0]


def test_metadata(pdf):
    assert pdf.docinfo.Title == "Revenue by store"
    assert pdf.docinfo.Author == "Finance"
    assert str(pdf.docinfo.CreationDate).startswith("D:20250304")
    assert [round(float(side)) for side in pdf.pages[0].MediaBox] == [0, 0, 595, 842]
    assert not pdf.check_pdf_syntax()


def test_a_word_beside_figures_is_not_broken_in_a_full_table(fitted, rendered, edition_of):
    chance = np.random.default_rng(4)
    names = ["weight in grams", "breadth in microns", "length in microns"]
    columns = {name: chance.uniform(1e6, 9e6, 300).round() for name in ("x", *names)}
    y = 3 * columns["x"] + chance.normal(0, 5e5, 300) + 9e6 * (np.arange(300) < 3)
    columns |= {"y": y, "lot": [f"The lot that was entered under number {number}" for number in range(300)]}
    analysis = fitted(columns, {"id": "lot"}, report={"formats": "pdf", "sections": ["groups"], "show": names})
    text = " ".join(rendered(edition_of(analysis)).pages())
    assert len(re.findall(r"\+[\d,]+\s+Outlier\b", text)) == 3
