"""Which columns are categories, and what is wrong with a model's other columns."""

import polars as pl
import pytest

import fitsheet
from loading import loaded

Y = [3, 5, 4, 8, 7, 9, 12, 10, 15, 13, 17, 16]


@pytest.fixture
def fit(tmp_path):
    def fit(cells, data=None, predict=None, **model):
        lines = [f"{place},{y},{cells[place % len(cells)]},2020-{place + 1:02}" for place, y in enumerate(Y)]
        (tmp_path / "d.csv").write_text("\n".join(["x,y,c,t", *lines]))
        data = {"path": tmp_path / "d.csv", **(data or {})}
        return fitsheet.analyse(data=data, model={"y": "y", "x": "x", "controls": "c", **model}, predict=predict or {})

    return fit


@pytest.mark.parametrize("data", [None, {"where": "y > 0"}, {"query": "FROM data"}])
@pytest.mark.parametrize(
    ("cells", "terms"),
    [
        (["Male", "Female", "male "], ["c[Female]"]),
        (["no", "yes", "no"], ["c[yes]"]),
        (["Store 2", "Store 10", "Store 1", "Store 1"], ["c[Store 2]", "c[Store 10]"]),
        (["18-24", "25-34", "18-24"], ["c[25-34]"]),
        (["EU", "NA", "EU"], ["c[NA]"]),
        (["0", "1", "0"], ["c"]),
    ],
)
def test_text_and_flags_are_categories_by_themselves(fit, cells, terms, data):
    assert fit(cells, data).coefficients["term"].to_list() == ["intercept", "x", *terms]


def test_numbers_are_labels_when_listed(fit):
    assert fit(["7", "007", "7"], categories="c").coefficients["term"][-1] == "c[007]"


def test_a_row_without_a_level_or_a_weight_is_left_out(fit):
    assert fit(["a", "b", "", "a"]).groups["n"].item() == 9
    assert fit(["1", "2", "0", "1"], controls=[], weights="c").groups["n"].item() == 9


def test_a_flag_may_be_asked_for_in_any_spelling(fit):
    result = fit(["no", "yes", "no"], predict={"at": [{"x": 3, "c": spelling} for spelling in ("true", 1, "Yes")]})
    assert result.predictions["c"].to_list() == ["yes"] * 3


@pytest.mark.parametrize(
    ("cells", "model", "message"),
    [
        (["1", "2.5", "3", "n.k."], {}, r"line 5: c is 'n\.k\.', which is not a number"),
        (["1", "-2"], {"controls": [], "weights": "c"}, r"line 3: the weight c is negative"),
        (
            ["Male", "Female"],
            {"baseline": {"c": "Mael"}},
            r"baseline\.c: no usable row has 'Mael'; did you mean 'Male'",
        ),
        (["1", "2"], {"lags": {"c": 1}}, "`lags` needs `time`"),
        (["1", "2"], {"time": "t", "intervention": "2024-01"}, r"intervention: .* outside the data"),
        (["1", "2"], {"bend": {"x": 99}}, r"bend\.x: .* outside the data"),
        (["a", "b"], {"log": "c"}, "c is a category"),
        (["a", "b"], {"intercept": False}, "c is a category"),
        (["a"], {"x": "c", "controls": []}, "only one level"),
    ],
)
def test_what_cannot_be_fitted_is_named(fit, cells, model, message):
    with pytest.raises(fitsheet.FitsheetError, match=message):
        fit(cells, **model)


@pytest.mark.parametrize("style", ["{}", "${}.50"])
@pytest.mark.parametrize("every", [3, 20])
def test_amounts_among_a_commoner_word_are_not_taken_for_levels(style, every):
    cells = ["not recorded" if row % every else style.format(row) for row in range(600)]
    frame = pl.DataFrame({"x": range(600), "y": Y * 50, "c": cells})
    with pytest.raises(fitsheet.FitsheetError, match="c holds numbers, but also 'not recorded'"):
        fitsheet.analyse(frame, model={"y": "y", "x": "x", "controls": "c"})


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("Store", [1, 2, 7] * 4, "category"),
        ("vendorId", [1, 2, 7] * 4, "category"),
        ("store_size", [1, 2, 7] * 4, "number"),
        ("paid", [1, 2, 7] * 4, "number"),
        ("school", [8, 10, 12] * 4, "number"),
        ("Store", [1.5, 2, 7] * 4, "number"),
        ("Store", range(100, 112), "number"),
    ],
)
def test_numbers_that_name_things_are_no_amount(tmp_path, name, values, kind):
    pl.DataFrame({"y": range(12), "x": range(12), name: list(map(str, values))}).write_csv(tmp_path / "a.csv")
    result = loaded(tmp_path, {"path": "a.csv"}, {"y": "y", "x": "x", "controls": name})
    assert result.dataset.study.kinds[name] == kind
    assert result.rows.height == 12


def test_an_x_stays_a_number_whatever_its_name():
    frame = pl.DataFrame({"y": Y, "branch": [1, 2, 7] * 4})
    assert fitsheet.analyse(frame, model={"y": "y", "x": "branch"}).coefficients["term"][1:].to_list() == ["branch"]
