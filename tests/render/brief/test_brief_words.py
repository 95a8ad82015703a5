"""What a brief says for each kind of question, and which way."""

import re
import shutil
from datetime import date
from itertools import cycle

import numpy as np
import polars as pl
import pytest
from scipy import special

from fitsheet.config import make_config
from fitsheet.language.brief.trust import trust_in_one
from fitsheet.language.report.phrases import Phrases
from fitsheet.render import digest
from fitsheet.render.brief.sheet import briefs
from fitsheet.run.stages import run_config
from fitting import months
from reports import numbers_in

JARGON = re.compile(r"`|\.parquet|slope|regression|interval|coefficient|residual|outlier|R²|\bp [=<]|\bfit\b|\brows?\b")
WEEKS = pl.date_range(date(2023, 1, 2), date(2024, 12, 23), "1w", eager=True)


def shops(sign):
    """Two shops alike, and one with two rows. Every effect has this sign."""
    draw, frames = np.random.default_rng(1), []
    for shop in ("Avon", "Bray", "Dunn"):
        price, heat, noise = draw.uniform(4, 6, 104), draw.uniform(0, 30, 104), draw.uniform(-1, 1, 104)
        is_promoted, age = draw.random(104) < 0.4, np.arange(104)
        columns = {
            "shop": shop,
            "week": WEEKS,
            "price": price,
            "heat": heat,
            "promo": np.where(is_promoted, "flyer", "none"),
            "line": 1000 + sign * 50 * price + 5 * noise,
            "units": 500 * price ** (sign * 1.2) * np.exp(noise / 100),
            "gap": 1000 + sign * 200 * is_promoted + 10 * price + noise,
            "bent": 500 + sign * 6 * np.maximum(heat - 18, 0) + noise,
            "arc": 500 - sign * (heat - 12) ** 2 + noise,
            "step": 1000 + 10 * price + sign * 100 * (age >= 80) + noise,
            "drift": 1000 + sign * 2 * age + noise,
        }
        frames.append(pl.DataFrame(columns).tail(2 if shop == "Dunn" else 104))
    return pl.concat(frames)


@pytest.fixture
def told(tmp_path, monkeypatch):
    """Each report's text by its split value. Its charts are made, but not drawn."""

    def run(frame, model, report=None, **settings):
        texts = {}

        def note(reports, *_):
            for inputs in reports:
                assert all(one.analysis.rows.collect().is_empty() for one in inputs if one.group_id is not None)
                texts[inputs[0].split_value] = digest(inputs).text.replace("\xa0", " ")
                ((_, answers),) = briefs([inputs])
                assert all(answer.chart((330, 180)).layers for answer in answers if answer.trust)
            return []

        monkeypatch.setattr("fitsheet.run.stages.render", note)
        report = {"audience": "manager", "split_by": "shop", "formats": "html"} | (report or {})
        config = {"model": {"by": "shop"} | model, "report": report, "execution": {"workers": 1}} | settings
        run_config(make_config(config), tmp_path / "out", frame=frame)
        assert not JARGON.search(" ".join(texts.values()))
        return texts

    return run


QUESTIONS = {
    "slope": ({"y": "line", "x": "price"}, r"ine came out about (49|50|51) {way} for each extra unit of price"),
    "several": ({"y": "line", "x": ["heat", "price"]}, r"^[^.]*about (49|50|51) {way} for each extra unit of price"),
    "elasticity": ({"y": "units", "x": "price", "log": ["units", "price"]}, r"1\.2% {way} for each 1% rise in price"),
    "gap": (
        {"y": "gap", "x": "promo", "controls": "price"},
        r"about 200 {way} for flyer(?s:.*)Without allowing for that, gap came out about \d+ {way}",
    ),
    "bend": ({"y": "bent", "x": "heat", "bend": {"heat": 18}}, r"heat above about 18, bent came out about 6.0 {way}"),
    "change": (
        {"y": "step", "x": "price", "time": "week", "intervention": str(WEEKS[80])},
        r"Since Jul 15, 2024, step came out about 9\.5% {way} than if the earlier pattern had gone on",
    ),
    "trend": ({"y": "drift", "x": "week", "time": "week"}, r"rift {verb} by about 104 per year since Jan 2, 2023"),
}


@pytest.mark.parametrize(("question", "sign"), [*zip(QUESTIONS, cycle([1, -1])), ("slope", -1), ("trend", -1)])
def test_each_answer_has_the_true_size_and_direction(told, question, sign):
    way, verb = ("higher", "rose") if sign > 0 else ("lower", "fell")
    model, answer = QUESTIONS[question]
    texts = told(shops(sign), model)
    assert re.search(answer.format(way=way, verb=verb), texts["Avon"])
    assert re.search(answer.partition("(?s:")[0].format(way=way, verb=verb), texts[None])
    assert "Left out, for lack of suitable figures: Dunn." in texts[None]
    assert "There is no answer" in texts["Dunn"]
    assert not re.search("Bray|Dunn", texts["Avon"])


@pytest.mark.parametrize(("sign", "turn"), [(1, "peak"), (-1, "low point")])
def test_a_curve_is_told_by_its_turn_and_noise_is_not(told, sign, turn):
    texts = told(shops(sign), {"y": ["arc", "price"], "x": "heat", "degree": 2})
    assert re.search(rf"Its {turn} is about 500 at 1[12]\.", texts["Avon"])
    assert re.search(rf"In a typical shop, arc had its {turn} with heat at about 1[12]\b", texts[None])
    assert "cannot tell whether heat makes a difference to price" in texts["Avon"]


def test_a_split_brief_is_the_same_whatever_the_others_data(told, tmp_path):
    model, rows = {"y": "line", "x": "price", "time": "week"}, shops(1)
    before = told(rows, model)["Avon"]
    shutil.rmtree(tmp_path / "out")
    line = pl.when(shop="Avon").then("line").otherwise(-7 * pl.col("line"))
    assert told(rows.with_columns(line=line), model)["Avon"] == before


def test_a_borrowed_line_is_said_to_be_so(told):
    rows = pl.concat([shops(1).with_columns(pl.col("shop") + suffix) for suffix in ("", "2", "3", "4")])
    texts = told(rows.remove(pl.col("week") == WEEKS[-1], shop="Dunn"), {"y": "line", "x": "price", "pool": True})
    assert re.search(r"about (49|50|51) higher(?s:.*)rests wholly on what was seen elsewhere", texts["Dunn"])


def test_a_result_that_a_label_would_reverse_says_why_it_is_doubted(told):
    is_promoted = pl.col("promo") == "flyer"
    rows = shops(1).select(
        "shop", "promo", price=pl.col("price") + 3 * is_promoted, line=pl.col("line") - 400 * is_promoted
    )
    texts = told(rows, {"y": "line", "x": "price"})
    assert all("does not compare like with like" in texts[name] for name in (None, "Avon"))


def test_a_reason_that_all_groups_share_is_given(told):
    rows = pl.concat([shops(1).with_columns(pl.col("shop") + suffix) for suffix in ("", "2")])
    text = told(rows.select("shop", "arc", "heat"), {"y": "arc", "x": "heat"}, {"split_by": None})[None]
    assert "The usual reason is that the real pattern bends" in text


def test_a_period_that_looks_incomplete_is_not_told_as_a_fall(told):
    rows = shops(1).with_columns(drift=pl.when(week=WEEKS[-1]).then(0.3 * pl.col("drift")).otherwise("drift"))
    model, predict = {"y": "drift", "x": "week", "time": "week"}, {"horizon": 2, "totals": True}
    text = told(rows, model, {"split_by": None}, predict=predict)[None]
    assert "Dec 23, 2024 looks incomplete in 2 shops" in text and "Below their" not in text


@pytest.mark.parametrize(("sign", "side", "way"), [(1, "high", "higher"), (-1, "low", "lower")])
def test_the_news_has_the_true_direction_and_no_move_of_a_link_that_is_not_there(told, sign, side, way):
    rows, model = shops(sign).remove(shop="Dunn"), {"y": ["line", "drift"], "x": "price", "time": "week"}
    told(rows.filter(pl.col("week") < WEEKS[-1]), model)
    leap = sign * 600 * (pl.col("week") == WEEKS[-1])
    text = told(rows.with_columns(pl.col("line") + sign * 30 * pl.col("price"), pl.col("drift") + leap), model)["Avon"]
    assert f"Unusually {side} drift for Dec 23, 2024" in text
    assert re.search(rf"line has changed: it is now (79|80|81) {way} [^.]*, and was (49|50|51) {way}", text)
    assert "drift has changed" not in text


def test_one_early_group_does_not_end_the_period_for_the_others(told):
    rows = pl.concat([shops(1).filter(shop="Avon").with_columns(shop=pl.lit(f"S{number}")) for number in range(12)])
    rows = rows.remove(pl.col("week") == WEEKS[-1], pl.col("shop") != "S0")
    text = told(rows, {"y": "drift", "x": "week", "time": "week"})["S1"]
    assert "For Dec 23, 2024, expect" in text and "probably" not in text


def test_a_warning_on_the_input_says_what_it_is_to_those_it_concerns(told):
    rows = shops(1).with_columns(pl.col("shop").replace("Bray", "Total"))
    texts = told(rows, {"y": "line", "x": "price"})
    assert "check its data: a line of totals seems to be counted as a group." in texts[None]
    assert "check its data" not in texts["Avon"]


def test_a_plan_and_a_scenario_are_totals(told, tmp_path):
    (tmp_path / "plan.csv").write_text("shop,price\nAvon,5\nAvon,5.5\nBray,5\n")
    predict = {"path": str(tmp_path / "plan.csv"), "totals": True, "scenarios": {"cheap": {"price": "-10%"}}}
    texts = told(shops(1), {"y": "line", "x": "price"}, predict=predict)
    assert re.search(r"On the plan, expect line to total about 2,52\d", texts["Avon"])
    assert re.search(r"On the plan, expect line to total about 3,77\d", texts[None])
    assert re.search(r"With price 10% lower, line would be about 5\d(\.\d)? lower", texts["Avon"])


def test_a_prediction_beyond_the_data_is_called_a_guess(told):
    text = told(shops(1), {"y": "line", "x": "price"}, predict={"at": [{"price": 5}, {"price": 20}]})["Avon"]
    assert re.search(r"With price at 5, expect about 1,2[45]\d", text)
    assert re.search(r"With price at 20, which is beyond past experience, \S+ is only a guess", text)


def test_a_series_stands_beside_what_was_expected_and_last_year(told):
    rows = shops(1).with_columns(drift=pl.col("drift") - 100 * (pl.col("week") == WEEKS[-1]))
    now, before = rows.filter(pl.col("week").is_in([WEEKS[-1], WEEKS[-53]]), shop="Avon")["drift"].reverse()
    text = told(rows, {"y": "drift", "x": "week", "time": "week"})["Avon"]
    growth = f"{100 * (now / before - 1):.1f}% up on the same week last year"
    assert re.match(
        rf"Drift came in at {now:,.0f} for Dec 23, 2024: {growth}, and well below the 1,20[5-7]\S* exp", text
    )
    assert "For Dec 30, 2024, expect about" in text


@pytest.mark.parametrize(
    ("step", "periods", "earlier"), [("1d", 364, "the same weekday 52 weeks earlier"), ("1mo", 12, "Dec 2023")]
)
def test_last_year_is_the_same_weekday_or_month(told, step, periods, earlier):
    times = pl.date_range(date(2022, 1, 1), date(2024, 12, 1), step, eager=True)
    sales = 1000 + np.random.default_rng(1).uniform(-1, 1, len(times))
    sales[-1 - periods] = 800
    rows = pl.DataFrame({"shop": "Avon", "when": times, "sales": sales})
    text = told(rows, {"y": "sales", "x": "when", "time": "when"})["Avon"]
    assert re.search(rf"2[45](\.\d)?% up on {earlier}", text)


def test_a_figure_is_close_to_what_was_expected_or_above_it_or_well_above(told):
    misses = {"Avon": 4, "Bray": 18, "Dunn": 45}
    usual = 1000 + 10 * np.random.default_rng(1).permutation(special.ndtri((np.arange(103) + 0.5) / 103))
    frames = [
        pl.DataFrame({"shop": shop, "week": WEEKS, "sales": np.append(usual, 1000 + miss)})
        for shop, miss in misses.items()
    ]
    texts = told(pl.concat(frames), {"y": "sales", "x": "week", "time": "week"})
    assert "and close to the" in texts["Avon"]
    assert re.search(r"and above the \S+ expected, but not unusually so", texts["Bray"])
    assert "and well above the" in texts["Dunn"]


def test_an_unsure_answer_is_not_to_be_acted_on(told):
    text = told(shops(1).group_by("shop").head(4), {"y": "line", "x": "price"})["Avon"]
    assert text.endswith("Do not act on this yet: the records are too few, or too alike, to be sure.")


def test_the_extremes_are_named_for_each_y(told):
    rows = shops(1).with_columns(line=pl.col("line") + 90 * ((pl.col("week") == WEEKS[9]) & (pl.col("shop") == "Bray")))
    texts = told(rows, {"y": ["line", "gap"], "x": "price", "time": "week"}, {"extremes": 2})
    assert "Furthest above expected: Mar 6, 2023 in Bray (" in texts[None]
    assert "Bray" not in texts["Avon"]


def test_a_group_that_lacks_several_y_is_named_once(told):
    is_last = pl.col("week") == WEEKS[-1]
    rows = shops(1).with_columns(
        line=pl.when(is_last, shop="Avon").then(None).otherwise("line"),
        gap=pl.when(is_last).then(None).otherwise("gap"),
    )
    rows = pl.concat(
        [rows.filter(pl.col("shop") != "Dunn"), shops(1).filter(shop="Avon").with_columns(shop=pl.lit("Cole"))]
    )
    texts = told(rows, {"y": ["line", "gap"], "x": "price", "time": "week"})
    news = "Records for Dec 23, 2024 arrived without their figures"
    assert texts[None].startswith(f"2 shops: {news}. That goes for Avon and Bray (gap only).\n")
    assert texts["Bray"].startswith(f"{news} (gap only).\n")
    assert "arrived" not in texts["Cole"]


def stores_ending(ends):
    """Numbered stores, whose last two weeks have these units."""
    draw, frames = np.random.default_rng(3), []
    for store, end in enumerate(ends, 1):
        units = [*draw.integers(1, 9, 28), *end]
        frames.append(
            pl.DataFrame({"shop": store, "week": range(1, 31), "price": draw.uniform(1, 2, 30), "units": units})
        )
    return pl.concat(frames)


LOGGED = {"y": "units", "x": "price", "time": "week", "log": ["units", "price"]}


def test_a_zero_under_a_logarithm_is_a_figure_that_arrived(told):
    texts = told(stores_ending([(2, 0), (1, 4), (2, 3), (4, 2), (9, 5)]), LOGGED)
    assert texts[None].startswith("shop 1: Figures for week 30 arrived, but this analysis cannot use units of zero")
    assert "lower than for week 29 in 3 of 5 shops. The typical shop was 44% down on week 29." in texts[None]
    assert "3 down" not in texts[None]
    assert "Units came in at 0 for week 30: 100% down on week 29." in texts["1"]


@pytest.mark.parametrize(
    ("ends", "said"),
    [
        ([(1, 4), (2, 3), (4, 2), (9, 5)], "in 2 of 4 shops, and lower in 2."),
        ([(4, 8), (4, 6), (4, 5), (4, 2)], "The typical shop was 38% up"),
    ],
)
def test_an_even_number_of_groups_has_no_lean_to_the_upper_middle(told, ends, said):
    text = told(stores_ending(ends), LOGGED, {"split_by": None})[None]
    assert said in text
    assert ("The typical" in text) == ("typical" in said)


def test_many_lost_zeros_are_told_to_those_whom_they_concern(told):
    rows = stores_ending([(2, 3), (4, 2)])
    texts = told(rows.with_columns(units=pl.when(pl.col("week") <= 6, shop=1).then(0).otherwise("units")), LOGGED)
    bias = "which this analysis leaves out. So expected figures run too high, and effects are likely to be understated."
    assert f"6 records (10%), {bias}" in texts[None]
    assert f"6 records (20%), {bias}" in texts["1"]
    assert "rough guide: it leaves out the records at zero" in texts["1"]
    assert "zero" not in texts["2"]


@pytest.mark.parametrize(("sign", "way"), [(1, "higher"), (-1, "lower")])
def test_groups_show_together_what_none_can_alone(told, sign, way):
    noise = np.random.default_rng(1).normal(size=(30, 2, 4))
    sales = 50 + noise - noise.mean(axis=2, keepdims=True) + sign * 0.6 * np.arange(2)[:, None]
    shop, promo, _ = np.indices(sales.shape).reshape(3, -1)
    rows = pl.DataFrame({"shop": shop.astype(str), "promo": promo, "sales": sales.ravel()})
    text = told(rows, {"y": "sales", "x": "promo"}, {"split_by": None})[None]
    assert f"about 0.60 {way} where promo is 1" in text
    assert "clear in the 30 shops taken together, though in none alone" in text


def test_a_group_that_opens_after_the_change_has_new_figures(told):
    model, rows = {"y": "step", "x": "price", "time": "week", "intervention": str(WEEKS[80])}, shops(1)
    told(rows.remove(shop="Dunn"), model)
    texts = told(rows, model)
    assert "no new usable figures" in texts["Avon"]
    assert "no new usable figures" not in texts["Dunn"] + texts[None]


@pytest.mark.parametrize(("totals", "of_all"), [(True, r"from 57\d to 61\d"), (False, "in 1 shop")])
def test_a_comparison_with_a_revised_figure_says_so(told, totals, of_all):
    model, rows = {"y": "sales", "x": "week", "time": "week"}, shops(1).remove(shop="Dunn")
    rows = rows.filter(pl.col("week") > WEEKS[-20]).select("shop", "week", sales=300 + pl.col("price").round())
    is_revised = (pl.col("shop") == "Avon") & (pl.col("week") == WEEKS[-2])
    first, second = (rows.with_columns(sales=pl.when(is_revised).then(y).otherwise("sales")) for y in (266, 306))
    predict = {"horizon": 2, "totals": totals}
    told(first.filter(pl.col("week") < WEEKS[-1]), model, predict=predict)
    texts = told(second, model, predict=predict)
    assert "The figure for Dec 16, 2024 has been revised from 266 to 306." in texts["Avon"]
    assert re.search(f"Dec 16, 2024 has been revised {of_all}", texts[None])
    assert "revised from" not in texts["Bray"]


@pytest.mark.parametrize(
    ("level", "opening"), [("pass", "You can plan on this"), ("note", "Look at last year’s value")]
)
def test_a_manager_hears_of_a_simpler_guess_that_did_clearly_better(sales, level, opening):
    facts = {"verdict": "sound", "verdict_check": None, "unfinished_time": None, "time_step": "month"}
    facts |= {"backtest_error": 6.0, "backtest_naive_error": 5.0, "backtest_naive_method": "seasonal naive"}
    findings = [{"check": "backtest", "level": level, "bearing": None}]
    trust = trust_in_one(Phrases(sales.dataset.study), facts, findings, np.full(12, 100.0), was_surprised=False)
    assert trust.text.startswith(opening)


def test_forecasts_in_one_list_are_rounded_alike_and_the_whole_brief_has_each_groups_next(tmp_path, monkeypatch):
    walks = np.random.default_rng(3).normal(0, 30, (2, 60)).cumsum(axis=1) + np.array([[12_000], [7_000]])
    frame = pl.DataFrame({"shop": np.repeat(["Avon", "Bray"], 60), "t": np.tile(months(60), 2), "y": walks.ravel()})
    tables = {}

    def note(reports, *_):
        for brief, (answer,) in briefs(list(reports)):
            tables[brief.split_value] = [numbers_in(row[-1][0].text) for row in answer.tables[0].rows]
        return []

    monkeypatch.setattr("fitsheet.run.stages.render", note)
    model, report = {"y": "y", "x": "t", "time": "t", "by": "shop"}, {"audience": "manager", "split_by": "shop"}
    config = {"model": model, "predict": {"horizon": 6}, "report": report, "execution": {"workers": 1}}
    folder = run_config(make_config(config), tmp_path, frame=frame).folder
    forecasts = pl.read_parquet(folder / "predictions.parquet")

    first = forecasts.filter(point_number=1)["reported_estimate"]
    assert sorted(row[0] for row in tables[None]) == pytest.approx(sorted(first), abs=5)
    ranges = forecasts.filter(shop="Avon").select("reported_low", "reported_high").to_numpy()
    assert np.ptp(ranges[0]) < 200 < np.ptp(ranges[-1]), "alone, the last would be rounded to hundreds"
    assert np.array(tables["Avon"]) == pytest.approx(ranges, abs=5)
