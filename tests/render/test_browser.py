"""The HTML file in real Chromium."""

import html

import pytest

NAMES = ".searchable tbody tr:visible td:first-child"
STORE_7 = "article:has(h3:text-is('Store 7'))"


@pytest.fixture(scope="module")
def address(store_report, tmp_path_factory):
    path = tmp_path_factory.mktemp("site") / "report.html"
    path.write_bytes(store_report.files["report.html"])
    return path.as_uri()


@pytest.fixture(scope="module")
def page(browser, address):
    """Whatever the tests do, it must log nothing and ask for nothing."""
    page, events = browser.new_page(viewport={"width": 1100, "height": 900}), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
    page.goto(address)
    yield page
    assert events == [address]


def test_sorting_is_by_value_and_works_from_the_keyboard(page):
    by_slope = [f"Store {number}" for number in range(1, 19)]
    table = page.locator(".searchable")
    table.get_by_role("button", name="Slope").press("Enter")
    assert page.locator(NAMES).all_inner_texts()[:3] == by_slope[:3]
    table.get_by_role("button", name="Slope").click()
    assert page.locator(NAMES).all_inner_texts()[:2] == ["Store 18", "Store 17"]
    assert table.locator("th[aria-sort=descending]").text_content() == "Slope"
    table.get_by_role("button", name="store").click()
    assert page.locator(NAMES).all_inner_texts() == by_slope


def test_search_and_filter_narrow_the_table_and_the_pages(page, stores):
    page.get_by_label("Find a group").fill("store 12")
    assert page.locator(NAMES).all_inner_texts() == page.locator("article:visible h3").all_inner_texts() == ["Store 12"]
    assert page.locator("output").inner_text() == "1 of 18 shown"
    page.get_by_label("Find a group").fill("")
    page.get_by_label("Verdict").select_option("sound")
    assert page.locator(NAMES).count() == stores.results.groups.filter(verdict="sound").height < 18

    page.locator(".plain a", has_text="Store 12").click()
    assert page.locator(NAMES).count() == 18
    assert page.locator("h3:target").inner_text() == "Store 12"


def test_a_flagged_point_shows_its_row_on_hover_and_from_the_keyboard(page):
    chart = page.locator(f"{STORE_7} .chart").first
    chart.locator("[data-tip*=S184]").last.hover()
    assert "sale S184 (row 185). Revenue $1," in page.locator(".tip").inner_text()
    page.mouse.move(0, 0)
    assert page.locator(".tip").is_hidden()
    chart.press("ArrowLeft")
    assert "S184" in page.locator(".tip").inner_text()


def test_every_link_leads_somewhere_and_every_chart_has_words(page):
    assert page.evaluate("[...document.links].filter(a => !document.getElementById(a.hash.slice(1))).length") == 0
    assert page.evaluate("[...document.querySelectorAll('.chart')].every(c => c.querySelector('[aria-label] path'))")
    assert page.evaluate("[...document.fonts].map(font => font.status)") == ["loaded"] * 3


def test_it_starts_in_a_notebooks_sandbox(browser, store_report):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.set_content(f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(store_report.html)}"></iframe>')
    assert page.frame_locator("iframe").get_by_label("Find a group").input_value() == ""
    assert not errors


def test_it_reads_in_full_on_a_phone_without_javascript(browser, address):
    page = browser.new_context(java_script_enabled=False, viewport={"width": 360, "height": 700}).new_page()
    page.goto(address)
    assert page.locator("article:visible").count() == page.locator(NAMES).count() == 18
    assert "S184" in page.locator(f"{STORE_7} svg title").last.text_content()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
