"""More groups and rows than the paper takes, in real Chromium: finding, linking, copying, and a phone's width."""

import csv
import io

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from fitsheet.config import make_config
from fitsheet.run.stages import run_config

ODD = ["=1+1", "1-2", "Mar 3", "<b>R&D</b>, Ltd", "Tromsø", "Łódź", "תל אביב"]
TOWNS = ["Harlingen", "Houston", "Tiny", *ODD, *(f"Town {number}" for number in range(1, 181))]
NAMES = ".searchable tbody tr:visible td:first-child"
PAGED = ["Harlingen", "Houston", "Town 7"]
CLIPBOARD = "async kind => (await (await navigator.clipboard.read())[0].getType(kind)).text()"


@pytest.fixture(scope="module")
def towns():
    """Each town's slope is minus its place, but for the `PAGED`, which are curved. Tiny has two rows."""
    chance, rows = np.random.default_rng(2), 14
    place, x = np.repeat(np.arange(len(TOWNS)), rows), np.tile(np.linspace(0, 100, rows), len(TOWNS))
    town = np.array(TOWNS)[place]
    slope = np.where(np.isin(town, PAGED), x, -place)
    frame = pl.DataFrame({"town": town, "x": x, "y": slope * x + chance.uniform(-5, 5, x.size)})
    return frame.filter((pl.col("town") != "Tiny") | (pl.col("x") < 10))


@pytest.fixture(scope="module")
def whole(towns, fitted, rendered, edition_of, tmp_path_factory):
    report = {"formats": "html", "group_pages": 3, "sections": ["summary", "ranking", "predictions", "groups", "data"]}
    analysis = fitted(towns, {"by": "town"}, predict={"at": [{"x": 2805}, {"x": 1014}]}, report=report)
    path = tmp_path_factory.mktemp("whole") / "report.html"
    path.write_bytes(rendered(edition_of(analysis)).files["report.html"])
    return path.as_uri()


@pytest.fixture(scope="module")
def later(towns, tmp_path_factory):
    """Another run, with a new first town, two y, a split, and German figures."""
    few = towns.filter(pl.col("town").is_in(["Harlingen", "Houston", "Tromsø"]))
    frame = pl.concat([few.filter(town="Tromsø").with_columns(town=pl.lit("Abilene")), few]).with_columns(
        (-pl.col("y")).alias("ז")
    )
    report = {"formats": "html", "group_pages": 0, "split_by": "town", "locale": "de_DE"}
    settings = {"model": {"y": ["y", "ז"], "x": "x", "by": "town"}, "execution": {"workers": 1}}
    config = make_config(settings | {"report": report | {"sections": ["summary", "ranking", "groups"]}})
    return (run_config(config, tmp_path_factory.mktemp("later"), frame=frame).folder / "report.html").as_uri()


@pytest.fixture(scope="module")
def tab(browser):
    """Offline, and it must log nothing."""
    context = browser.new_context(offline=True, permissions=["clipboard-read"], viewport={"width": 1280, "height": 800})
    context.set_default_timeout(15_000)
    page, events = context.new_page(), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    yield page
    assert not events


@pytest.fixture
def page(tab, whole):
    tab.goto(f"{whole}#ranking")
    tab.get_by_label("Find a group").fill("")
    return tab


def expect_to_be_at(page, name):
    heading = page.locator("h2:visible, h3:visible").get_by_text(name, exact=True)
    expect(heading).to_be_in_viewport()
    assert heading.bounding_box()["y"] < 150


def copied(page, table):
    page.get_by_label(f"Copy {table}").first.click()
    return list(csv.reader(io.StringIO(page.evaluate(CLIPBOARD, "text/plain")), delimiter="\t"))


@pytest.mark.parametrize(
    ("typed", "name", "verdict", "dots"),
    [
        ("tromso", "Tromsø", "Sound", 14),
        ("LODZ", "Łódź", "Sound", 14),
        ("אביב", "תל אביב", "Sound", 14),
        ("<b>", ODD[3], "Sound", 14),
        ("tiny", "Tiny", "Skipped", 2),
    ],
)
def test_a_group_without_a_page_is_found_and_drawn(page, typed, name, verdict, dots):
    page.get_by_label("Find a group").fill(typed)
    assert page.locator(NAMES).all_inner_texts() == [name]
    page.locator(f"{NAMES} a").click()
    expect_to_be_at(page, name)
    assert verdict in page.locator(".view .verdict").inner_text()
    assert page.locator(".view .chart path[stroke-linecap=round]").get_attribute("d").count("M") == dots
    page.get_by_role("link", name="Summary").click()
    expect(page.locator("h1")).to_be_in_viewport()


def test_back_and_pasted_links_land_on_their_group_whatever_the_filter(page, whole):
    page.locator(f"{NAMES} a", has_text="Houston").click()
    expect_to_be_at(page, "Houston")
    page.get_by_role("link", name="Groups", exact=True).click()
    page.get_by_label("Find a group").fill("harl")
    page.locator(f"{NAMES} a").click()
    expect(page.locator("article:visible h3")).to_have_text(["Harlingen"])

    page.go_back()
    expect(page.get_by_label("Find a group")).to_be_in_viewport()
    assert page.locator(NAMES).all_inner_texts() == ["Harlingen"]
    page.go_back()
    expect_to_be_at(page, "Houston")

    page.get_by_label("Find a group").fill("harl")
    page.goto(f"{whole}#group-Town_7")
    expect_to_be_at(page, "Town 7")
    page.reload()
    expect_to_be_at(page, "Town 7")
    page.get_by_role("link", name="Groups", exact=True).click()
    page.evaluate("scrollBy(0, 2000)")
    page.get_by_role("link", name="Groups", exact=True).click()
    expect_to_be_at(page, "Table of groups")
    page.goto(f"{whole}#group-Atlantis")
    expect(page.get_by_text("does not have")).to_be_in_viewport()


def test_every_row_of_a_list_is_there_and_sorts_by_its_numbers(page):
    section = page.locator("section:has(#predictions)")
    assert section.locator("tbody tr:visible").count() == 25
    section.get_by_role("button", name="Show all 378 rows").click()
    assert section.locator("tbody tr:visible").count() == 2 * (len(TOWNS) - 1)
    section.get_by_label("Find a row").fill("tromso")
    section.get_by_role("button", name="Risk", exact=False).last.click()
    first, second = section.locator("tbody tr:visible").all_inner_texts()
    assert "914" in first and "2,705" in second


def test_a_copy_has_numbers_as_numbers_and_labels_as_text(page):
    headings, *rows = copied(page, "Groups")
    by_name = {row[0]: dict(zip(headings, row, strict=True)) for row in rows}
    assert set(by_name) == set(TOWNS) - set(ODD[:3]) | {"'=1+1", "'1-2", "'Mar 3"}
    row = by_name["Town 180"]
    assert float(row["95% interval, low"]) <= float(row["Slope"]) <= float(row["95% interval, high"])
    assert float(row["Slope"]) == pytest.approx(-189, abs=0.5)
    assert 0.999 < float(row["R²"]) < 1, "as it was calculated, not the 100% that is shown"
    assert (by_name["Tiny"]["Verdict"], by_name["Tiny"]["Slope"]) == ("Skipped", "")

    cells = page.evaluate(
        """markup => [...new DOMParser().parseFromString(markup, "text/html").querySelectorAll("td")]
            .map(cell => [cell.textContent, cell.hasAttribute("x:num") ? "number" : cell.getAttribute("style")])""",
        page.evaluate(CLIPBOARD, "text/html"),
    )
    assert all("mso-number-format" in dict(cells)[label] for label in ODD)
    assert dict(cells)[row["Slope"]] == "number"

    with page.expect_download() as saved:
        page.get_by_label("Groups as CSV").click()
    assert list(csv.reader(io.StringIO(saved.value.path().read_text("utf-8-sig")))) == [headings, *rows]


def test_a_selected_negative_slope_pastes_as_a_number(page):
    page.get_by_label("Find a group").fill("Town 180")
    page.locator(".searchable tbody tr:visible td").nth(3).select_text()
    page.keyboard.press("Control+c")
    assert float(page.evaluate(CLIPBOARD, "text/plain")) == pytest.approx(-189, abs=0.5)


@pytest.mark.parametrize("anchor", ["group-Houston", "group-Tromsø"])
def test_on_a_phone_nothing_is_cut_off_or_too_small(page, whole, anchor):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{whole}#{anchor}")
    expect(page.locator(".legend:visible").first).to_contain_text("for the line")
    expect(page.locator(f"[id={anchor}]")).to_be_in_viewport()
    sizes = page.locator(".chart text:visible").evaluate_all(
        "all => all.map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)"
    )
    edges = page.locator("td:visible, th:visible, .chart text:visible").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().right)"
    )
    bar, heading = page.locator(".top-bar").bounding_box(), page.locator(f"[id={anchor}]").bounding_box()
    page.set_viewport_size({"width": 1280, "height": 800})
    assert min(sizes) >= 11
    assert max(edges) <= 390
    assert bar["y"] + bar["height"] <= heading["y"]


def test_a_page_that_was_filtered_out_as_the_window_narrowed_is_fitted_on_its_return(page):
    page.get_by_label("Find a group").fill("harl")
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("article:visible .legend:visible").first).to_be_visible()
    page.get_by_label("Find a group").fill("houston")
    is_fitted = page.locator("article:visible .legend:visible").count() > 0
    page.set_viewport_size({"width": 1280, "height": 800})
    assert is_fitted


def test_a_link_holds_in_another_run_and_each_y_has_its_groups(page, later):
    link = page.locator(f"{NAMES} a", has_text="Houston").get_attribute("href")
    page.goto(f"{later}#ז:{link[1:]}")
    expect_to_be_at(page, "Houston")
    assert page.locator(".view .chart [stroke-linecap=round]").count() == 1
    page.get_by_role("link", name="Groups", exact=True).click()
    expect(page.locator("[id='ז:ranking']")).to_be_in_viewport()
    headings, *rows = copied(page, "Groups")
    slope = {row[0]: row[headings.index("Slope")] for row in rows}["Tromsø"]
    assert float(slope.replace(",", ".")) == pytest.approx(-7, abs=0.2) and "." not in slope


def test_the_whole_report_links_to_split_reports_that_name_no_other(tab, later):
    tab.goto(later)
    tab.locator(".separate").get_by_role("link", name="Tromsø").click()
    expect(tab.locator("h1").first).to_contain_text("Tromsø")
    unpacked = tab.evaluate("Promise.all(packed.packets.map(unpack)).then(JSON.stringify)")
    assert "Tromsø" in unpacked
    assert not any(other in tab.content() + unpacked for other in ("Abilene", "Houston", "Harlingen"))
