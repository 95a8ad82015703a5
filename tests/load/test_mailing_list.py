"""A recipients file as people save it."""

import openpyxl
import pytest

from fitsheet.config import make_config
from fitsheet.errors import FitsheetError
from fitsheet.load.mailing_list import match_groups, read_mailing_list

GROUPS = ["Tromsø", "Paris, TX", "Total", "007", "7"]
ROWS = [
    ["Managers, as of March", "", ""],
    ["Manager", " STORE ", "E-Mail"],
    ["Ann", " tromsø ", "ann@example.com; Bo <bo@example.com>"],
    ["", "", ""],
    ["Cy", "Paris, TX; Total", " cy@example.com "],
    ["Di", "Total, 007", "di@example.com"],
    ["Vacant", "7", ""],
    ["Ask Ann before changing this list", "", ""],
]


def read(folder, name):
    mail = {"server": "smtp://localhost", "from": "reports@example.com", "recipients": name}
    settings = {"model": {"y": "y", "x": "x", "by": "store"}, "report": {"split_by": "store"}}
    config = make_config(settings | {"deliver": {"mail": mail}}, folder)
    listings = read_mailing_list(config, folder)
    return list(zip([one.addresses for one in listings], match_groups(config, listings, GROUPS), strict=True))


@pytest.mark.parametrize("form", ["utf-8-sig ;", "cp1252 ,", "utf-16 \t", "xlsx "])
def test_every_way_of_saving_it_gives_the_same_readers(tmp_path, form):
    encoding, _, delimiter = form.partition(" ")
    path = tmp_path / ("list.csv" if delimiter else "list.xlsx")
    if delimiter:
        lines = [delimiter.join(f'"{cell}"' if delimiter in cell else cell for cell in row) for row in ROWS]
        path.write_text("\r\n".join(lines), encoding)
    else:
        book = openpyxl.Workbook()
        for row in ROWS:
            book.active.append(row)
        book.save(path)
    assert read(tmp_path, path.name) == [
        (("ann@example.com", "bo@example.com"), ["Tromsø"]),
        (("cy@example.com",), ["Paris, TX", "Total"]),
        (("di@example.com",), ["Total", "007"]),
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("store,email\n7,ann@example\n007,bo\n", r"(?s)line 2: 'ann@example' is not.*line 3: 'bo' is not"),
        ("store,email\n7,ann@example.com\n,bo@example.com\n", "line 3: store is empty"),
        ("store,email\n007,cy@example.com\n7,ann@example.com,bo@example.com\n", "line 3"),
        ("store,address\n7,ann@example.com\n", "has no column 'email'"),
    ],
)
def test_a_slip_is_named_with_its_line(tmp_path, text, complaint):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(FitsheetError, match=complaint):
        read(tmp_path, "list.csv")
