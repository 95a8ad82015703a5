"""What a newcomer gets wrong, and what they are told."""

import pytest

from fitsheet.config import read_config
from fitsheet.errors import ConfigError
from loading import text

XY = {"y": "y", "x": "x"}
SHOPS = text("y,x,unit price,shop", "1,0.2,3,North", "2,0.5,4,South", "4,0.6,6,North")
IN_PERCENT = text("y,x", "1,0.2%", "2,0.5%")


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ({"x": "x, unit price"}, "as a list, [x, unit price]"),
        ({"x": "x + unit price"}, "as a list, [x, unit price]"),
        ({"y": "log(y)"}, "name 'y' here, and list it under model.log"),
        ({"y": "shop"}, "holds only words"),
        ({"time": "shop"}, "If the year is in another column"),
    ],
)
def test_a_model_in_another_notation_gets_ours(refusal, model, advice):
    assert advice in refusal(SHOPS, XY | model)


@pytest.mark.parametrize("where", ["unit price > 0", 'shop = "North"'])
def test_wrong_quotes_in_sql_get_an_example_and_no_inner_names(refusal, where):
    message = refusal(SHOPS, XY | {"by": "shop"}, where=where)
    assert "text in single quotes" in message
    assert "fitsheet:" not in message


def test_a_percent_sign_in_a_prediction_needs_one_in_the_data(read, refusal, tmp_path):
    (tmp_path / "plan.csv").write_text(text("x", "40%"))
    for predict in ({"at": {"x": "40%"}}, {"path": "plan.csv"}):
        assert "40% may be 40 or" in refusal(SHOPS, XY, {"predict": predict})
        assert read(IN_PERCENT, XY, {"predict": predict}).dataset.points["x_0"].to_list() == [40]


def test_fractions_labelled_as_percent_need_attention(read):
    sections = {"columns": {"x": {"unit": "%"}, "y": {"unit": "%"}}}
    assert read(SHOPS, XY, sections).warnings.startswith("x is labelled as % but has no value above 1")
    assert not read(IN_PERCENT, XY, sections).warnings


def test_a_data_file_or_a_bare_name_in_place_of_the_config(tmp_path):
    (tmp_path / "a.yaml").touch()
    with pytest.raises(ConfigError, match=r"is data, not a config.*fitsheet init"):
        read_config(tmp_path / "a.xlsx")
    with pytest.raises(ConfigError, match=r"Did you mean .*a\.yaml"):
        read_config(tmp_path / "a")


def test_a_required_key_left_blank_is_named_once(tmp_path):
    (tmp_path / "a.yaml").write_text("data: {path: a.csv}\nmodel:\n  x: x\n  y:\n")
    with pytest.raises(ConfigError, match=r"a\.yaml:4: model\.y: this key is required"):
        read_config(tmp_path / "a.yaml")
