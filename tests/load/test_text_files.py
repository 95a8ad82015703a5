import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from fitsheet.load.sources.records import Dialect
from loading import ROWS, lines, text

HEADER, *BODY = lines()
CLEAN = text(HEADER, BODY)
XY = {"y": "y", "x": "x"}
BY = XY | {"by": "g"}


def german(number):
    return f"{number:,.2f} €".translate(str.maketrans(",.", ".,"))


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return content.getvalue()


def zstandard(content):
    with xopen(packed := io.BytesIO(), "wb", threads=0, format="zst") as file:
        file.write(content)
    return packed.getvalue()


SAME_AS_CLEAN = {
    "semicolons": text(lines(";")),
    "tabs": text(lines("\t")),
    "bars": text(lines("|")),
    "lined up with spaces": text(lines("   ")),
    "markdown": text(
        "```", f"| {lines(' | ')[0]} |", "|---|---|---|---|", [f"| {x} |" for x in lines(" | ")[1:]], "```"
    ),
    "space after the separator": text(lines(", ")),
    "all quoted": text([f'"{line}"' for line in lines('","')]),
    "quoted after a space": text([f'"{line}"' for line in lines('", "')]),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "a last line that ends otherwise": CLEAN.removesuffix("\n") + "\r",
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "titles": text("Sales by region and date", 'For the 32" range, only', "", "Exported:,2024-07-01", CLEAN),
    "an unclosed quote in a title": text('"Sales', CLEAN),
    "a list of the columns above": text("Columns,date,region,ad_spend,sales", "", CLEAN),
    "excel's separator line": text("sep=;", lines(";")),
    "comments": text("# a, b", HEADER, BODY[:3], "# checked, twice, by, hand, again", BODY[3:]),
    "a commented header": f"# {CLEAN}",
    "units": text(HEADER, "yyyy-mm-dd,,$000,in 1000 USD", BODY),
    "units that are dashes": text(HEADER, ",,-,-", BODY),
    "two header rows": text("date,region,Money,", ",,ad_spend,sales", BODY),
    "footers": text(CLEAN, "Source: Finance, 2024, all, rights, reserved", "Rows:,12", "(12 rows)", "Confidential"),
    "export details below": text(CLEAN, "End of report", "", "Exported,2024-07-01", "Record count,12"),
    "spaces under a commented header": text("# Made by the weather office", "# " + text(lines("  "))),
    "a footer with no line end": CLEAN + "Source: Finance, 2024",
    "blank rows": text(HEADER, "", BODY[:3], ",,,", "   ", BODY[3:], ",,,", ",,,,,,"),
    "section headings": text(HEADER, "First part,,,", BODY[:4], "Second part,,,", BODY[4:]),
    "a repeated header": text(HEADER, BODY[:4], f"\ufeff{HEADER}", BODY[4:]),
    "header case and spacing": text(" Date,REGION,Ad Spend,Sales ", BODY),
    "a separator ends each row": text(HEADER, [f"{line}," for line in BODY]),
    "a separator ends the header": text(f"{HEADER},", BODY),
    "a separator ends one row": text(HEADER, BODY[:-1], f"{BODY[-1]},"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "german": text(lines(";", "{:%d.%m.%Y}".format, german)).encode("cp1252"),
    "dollars": text(lines(number='"${:,.2f}"'.format)),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstandard": zstandard(CLEAN.encode()),
    "zip": zipped("sales.csv", "__MACOSX/._sales.csv"),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_forms_give_the_clean_table(read, form):
    result = read(SAME_AS_CLEAN[form])
    assert result.table == ROWS
    assert result.rows["row"].to_list() == list(range(1, 13))
    assert not result.dropped
    assert not result.warnings


@pytest.mark.parametrize("form", ["titles", "units", "footers", "blank rows", "german", "comments", "semicolons"])
def test_a_query_finds_the_same_table_without_knowing_its_names(read, form):
    query = "SELECT #1 AS d, #2 AS g, #3 AS x, #4 AS y FROM data"
    assert read(SAME_AS_CLEAN[form], BY | {"time": "d"}, query=query).table == ROWS


REFUSED = {
    "empty": ("", "is empty"),
    "only blank lines": ("\n \n", "is empty"),
    "header only": (HEADER, "no rows"),
    "cut mid-row": (CLEAN[:-14], "line 13", "cut short"),
    "cut inside quotes": (text(HEADER, BODY) + '2024-05-15,"We', "line 14", "quote"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-30], "cut short"),
    "cut parquet": (b"PAR1" + bytes(200), "cut short"),
    "cut workbook": (zipped("a")[:60], "cut short"),
    "binary": (bytes(range(256)) * 8, "binary"),
    "web page": ("<!DOCTYPE html><p>Please log in", "web page"),
    "several zipped files": (zipped("a.csv", "b.csv"), "several files"),
    "unquoted thousands": (text(HEADER, BODY, "2024-07-15,West,1,389,2,559"), "line 14", "more cells"),
    "a shift into an empty column": (text(f"{HEADER},note", f"{BODY[0]},", "2024-07-15,West,1,389,5,"), "line 3"),
    "a shift into padding": (text(HEADER, [f"{x}," for x in BODY * 2], "2024-07-15,West,1,389,5"), "line 26"),
    "an unclosed quote": (text(HEADER, BODY[0], '2024-07-15,"West,1,2', BODY), "line 3", "quote"),
    "a word among numbers": (text(HEADER, "", BODY, "2024-07-15,West,about 900,1"), "line 15", "'about 900'"),
    "words amid the data": (text(HEADER, BODY, "soon,West,tbd,tbd", BODY), "line 14", "'tbd'"),
    "a name used twice": (text(f"{HEADER},sales", f"{BODY[0]},1"), "both named 'sales'"),
    "a misspelt column": (CLEAN.replace("ad_spend", "ad_spent"), "model.x", "did you mean 'ad_spent'"),
    "too many columns": (text(HEADER + ",c" * 5000, BODY), "limit is 5,000"),
    "too long a cell": (text(HEADER, f"2024-01-01,{'a' * 10_001},1,2"), "line 2", "10,000"),
    "too long a line": (text(HEADER, BODY, "a" * 4_100_000), "2,000,000"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_refusals_name_the_cause(refusal, fault):
    content, *words = REFUSED[fault]
    message = refusal(content)
    assert all(word in message for word in ["sales.csv", *words]), message


def test_other_code_pages_need_the_setting(read, refusal):
    content = text("g,x,y", "Ťažký,1,2").encode("cp1250")
    assert "data.encoding" in refusal(content, BY)
    assert read(content, BY, encoding="cp1250").groups == {"Ťažký": 1}


def test_quotes_inside_labels_stay_and_lines_stay_right(read):
    result = read(text("g,x,y", 'TV 32",1,2', '"two\nlines, ""quoted""",2,3', "", '"Big" Store,3,4', 'TV 55",4,5'), BY)
    assert list(result.groups) == ['"Big" Store', 'TV 32"', 'TV 55"', 'two lines, "quoted"']
    assert [line for _, line in result.places] == [2, 3, 6, 7]


@settings(max_examples=60)
@given(st.lists(st.tuples(*[st.text('ab,;" \né', max_size=4)] * 3), min_size=1, max_size=4), st.sampled_from(",;"))
def test_both_splitters_read_back_what_the_csv_module_writes(rows, separator):
    csv.writer(content := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    dialect, written = Dialect(separator), content.getvalue().encode()
    assert list(map(tuple, dialect.records(written)["cells"].to_list())) == rows
    regular = dialect.regular(written, 3)
    assert (regular is None) == any("\n" in cell for row in rows for cell in row)
    assert regular is None or regular.fill_null("").rows() == rows


def test_a_first_cell_that_looks_like_a_zlib_signature(read):
    assert read(text("g,x,y", "x^2,1,2"), BY).groups == {"x^2": 1}


def test_what_may_hide_rows_needs_attention(read):
    assert "may hide a row" in read(text("g,x,y", "a,1,2", '",2,3', '",3,4'), BY).warnings


def test_short_rows_are_padded_and_shown(read):
    result = read(text("x,y,note", "1,2,a", "2,3", "3,4,b", "4,5,c"), XY)
    assert result.rows["y_value"].to_list() == [2, 3, 4, 5]
    assert "line 3" in result.warnings


def test_the_ledger_says_how_the_file_was_read(read):
    result = read(text("Umsatz", lines(";", "{:%d.%m.%Y}".format, german), "", "Quelle: intern").encode("cp1252"))
    assert "CP1252 text separated by semicolons, with the header on line 2" in result.notes
    assert "footer: 1 line (sales.csv, line 16)" in result.notes
    assert result.dataset.ledger.readings["sales"] == "number, decimal comma, in €"


@pytest.mark.usefixtures("small_pieces")
class TestWhatOnlyTheLastRowShows:
    def test_a_decimal(self, read):
        assert read(text("x,y", ["1,2"] * 5000, "3,10.6"), XY).rows["y_value"][-1] == 10.6

    def test_an_accent(self, read):
        content = text("g,x,y", ["North,1,2"] * 3000, "Köln,3,4").encode("cp1252")
        assert read(content, BY).groups == {"Köln": 1, "North": 3000}

    def test_that_points_marked_thousands(self, read):
        rows = read(text("x,y", ["1,1.200"] * 3000, '2,"7,5"'), XY).rows
        assert rows["y_value"].to_list() == [1200] * 3000 + [7.5]

    def test_that_months_came_first(self, read):
        rows = read(text("x,y", ["02/01/1970,1"] * 2000, "01/13/1970,2"), XY).rows
        assert rows["x_0"].to_list() == [31] * 2000 + [12]

    def test_that_a_column_is_text_for_sql(self, read):
        content = text("code,x,y", ["12,1,2"] * 3000, "K1A,3,4")
        assert read(content, XY, where="code IN ('K1A', '13')").rows["row"].to_list() == [3001]

    def test_a_closing_total(self, read):
        result = read(text("g,x,y", [f"a,{n},2" for n in range(3000)], f",{sum(range(3000))},6000"), BY)
        assert result.groups == {"a": 3000}

    def test_cells_that_span_lines_across_pieces(self, read):
        result = read(text("note,x,y", [f'"a\n""b"",1,1\nc",{n},2' for n in range(1500)]), XY)
        assert result.rows["x_0"].to_list() == list(range(1500))
        assert result.places[-1] == ("sales.csv", 2 + 3 * 1499)
