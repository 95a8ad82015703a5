"""Users' text, branding, templates and split reports."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from fitsheet.config import make_config
from fitsheet.errors import ConfigError
from fitsheet.render import preflight
from fitsheet.render.filenames import file_stem
from fitsheet.render.text import shorten_all, width
from fitsheet.run.own_share import subset

LABELS = ["<b>R&D</b>", "</script>", "=1+1", "../up", "CO₂ {{ 7*7 }}", "Пермь", "東京"]
LINE = {"x": [1.0, 2, 3, 4, 5, 6], "y": [1200.5, 2100, 2900, 4200, 5100, 5800]}


def configured(**report):
    return make_config({"data": {"path": "in.csv"}, "model": {"y": "y", "x": "x"}, "report": report})


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sections").mkdir()
    (tmp_path / "styles").mkdir()
    return tmp_path


@pytest.fixture(scope="module")
def odd(fitted):
    chance = np.random.default_rng(2)
    x = chance.normal(size=12 * len(LABELS))
    frame = {"g": np.repeat(LABELS, 12), "y.1": x, "Sales [k$]": x + chance.normal(0, 0.1, x.size)}
    columns = {"y.1": {"unit": "bell\x07"}}
    report = {"sections": ["summary", "slopes", "ranking", "groups", "data"], "group_pages": 1}
    return fitted(
        frame, {"by": "g", "y": "Sales [k$]", "x": "y.1"}, title='A "<i>" & \x1b', columns=columns, report=report
    )


def test_text_stays_text_in_pages_and_charts(odd, rendered, edition_of):
    report = rendered(edition_of(odd))
    text = " ".join(report.pages())
    chart, _, table = text.partition("Slopes with 95% intervals")[2].partition("Table of groups")
    drawn = [html.unescape(label) for label in re.findall(r"<text[^>]*>([^<]*)</text>", report.html)]
    for label in LABELS:
        assert label in chart
        assert label in table
        assert label in drawn
    assert text.startswith('Mar 4, 2025 A "<i>" & \\x1b')
    assert "Sales [k$] per bell\\x07" in chart
    assert report.html.count("</script>") == 2  # Ours: the packed groups, and the code.
    assert "<b>R&D" not in report.html


def test_a_split_report_holds_its_own_value_only(odd, rendered, edition_of):
    ids = dict(odd.dataset.labels.select("label", "group_id").iter_rows())
    editions = [replace(edition_of(subset(odd, [ids[label]])), split_value=label) for label in ("../up", "Пермь")]
    report = rendered(*editions)
    stem = file_stem("../up", set())
    assert set(report.files) == {f"split/{name}.{kind}" for name in (stem, "Пермь") for kind in ("html", "pdf")}
    for text in (html.unescape(report.files["split/Пермь.html"].decode()), " ".join(report.pages("split/Пермь.pdf"))):
        assert "Пермь" in text
        assert not any(label in text for label in ("R&D", "../up", "東京", "CO₂"))


def test_file_names_are_safe_unique_and_stable():
    values = [
        "North",
        "north",
        "New York",
        "New_York",
        "New/York",
        "..",
        "",
        "CON",
        "-rf",
        "a" * 300,
        "a" * 301,
        "é" * 99,
    ]
    taken = set()
    stems = [file_stem(value, taken) for value in values]
    assert len({stem.casefold() for stem in stems}) == len(values)
    assert all(re.fullmatch(r"\w[\w-]*(\+[0-9a-f]{10})?", stem) and len(stem.encode()) < 120 for stem in stems)
    assert (stems[0], stems[2]) == ("North", "New_York")
    assert "CON" not in stems
    assert stems[2:] == [file_stem(value, set()) for value in values[2:]]


def test_shortened_labels_fit_and_stay_apart():
    labels = [f"Regional distribution centre, {annex} annex of the metropolitan area" for annex in ("second", "third")]
    short = shorten_all([*labels, "Ames"], 10, 100)
    assert len(set(short)) == 3
    assert short[2] == "Ames"
    assert all(width(label, 10) <= 100 for label in short)


def test_branding_locale_paper_and_a_section_of_ones_own(fitted, rendered, edition_of, folder):
    Image.new("RGB", (40, 20), "green").save(folder / "logo.png")
    (folder / "sections" / "sign_off.html.j2").write_text(
        '{% extends "section.html.j2" %}{% block title %}Sign-off{% endblock %}'
        "{% block body %}<p>Approved: {{ report.title }}</p>{% endblock %}"
    )
    (folder / "styles" / "custom.css").write_text("h2 { text-transform: uppercase }")
    settings = {"logo": folder / "logo.png", "templates": folder, "sections": ["sign_off", "summary"]}
    settings |= {"accent": "#A03", "notes": "Before tax.", "paper": "letter", "locale": "de-DE"}
    analysis = fitted(LINE, report=settings)
    preflight(analysis.dataset.study.config)
    report = rendered(edition_of(analysis))
    assert re.match(r"SIGN-OFF Approved: Y against x .*04\.03\.2025.* 6\.000 .*Notes Before tax\.", report.pages()[0])
    assert "612 x 792" in report.poppler("pdfinfo")
    assert len(report.poppler("pdfimages", "-list").splitlines()) == 3
    assert 'stroke="#aa0033"' in report.html
    assert 'src="data:image/png;base64,' in report.html


def test_a_template_cannot_pull_in_a_file(fitted, rendered, edition_of, folder):
    Image.new("RGB", (4, 4)).save(folder / "private.png")
    (folder / "sections" / "extra.html.j2").write_text(f'<img src="{(folder / "private.png").as_uri()}">')
    analysis = fitted(LINE, report={"templates": folder, "sections": "extra", "formats": "pdf"})
    with pytest.raises(ConfigError, match=r"private\.png.*fetches nothing"):
        rendered(edition_of(analysis))


def test_a_fault_in_a_template_is_placed(fitted, composed, folder):
    (folder / "sections" / "extra.html.j2").write_text("<p>\n{{ report.titel }}</p>")
    with pytest.raises(ConfigError, match=r"extra\.html\.j2, line 2: .*titel"):
        composed(fitted(LINE, report={"templates": folder, "sections": "extra"}))
    (folder / "sections" / "extra.html.j2").write_text("{% if %}")
    with pytest.raises(ConfigError, match=r"extra\.html\.j2, line 1"):
        preflight(configured(templates=folder))


def test_a_character_that_no_font_has_is_named_with_a_package(fitted, rendered, edition_of, caplog):
    rendered(edition_of(fitted(LINE, title="\U0010fff0", report={"sections": "summary", "formats": "pdf"})))
    (message,) = caplog.messages
    assert "U+10FFF0" in message
    assert "fonts-noto-core" in message
    caplog.clear()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"sections": ["sumary"]}, "Did you mean 'summary'"),
        ({"sections": ["data", "data"]}, "listed twice"),
        ({"templates": "nowhere"}, "is not a folder"),
        ({"logo": "nowhere.png"}, "there is no file"),
        ({"logo": __file__}, "is not a whole PNG, JPEG or SVG"),
        ({"accent": "red; x"}, "is not a colour"),
        ({"locale": "xx_YY"}, "is not a locale"),
    ],
)
def test_bad_settings_are_refused_before_the_analysis(setting, message):
    with pytest.raises(ConfigError, match=message):
        preflight(configured(**setting))
