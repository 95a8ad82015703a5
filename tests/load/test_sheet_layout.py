import pytest

from loading import ROWS, lines, text

HEADER, *BODY = lines()
CLEAN = text(HEADER, BODY)
XY = {"y": "y", "x": "x"}
SALES = {"y": "sales", "x": "ad_spend"}
VALUES = [row[2:] for row in ROWS]
SUMS = ",".join(str(sum(column)) for column in zip(*VALUES, strict=True))
BUDGET = [row.replace(".5", ".75") for row in BODY[:5]]
SQL = pytest.mark.parametrize(
    "sql", [{}, {"query": "FROM data"}, {"where": "sales > 0"}], ids=["plain", "query", "where"]
)


def values(result):
    return result.rows.select("x_0", "y_value").rows()


METADATA = {
    "codes, then an empty row": ["idBank,,000436391,000436392", "Période,,,"],
    "a block with numbers and dates": [
        "Unit,,$,$", "Series Type,,Original,Original", "Frequency,,Month,Month", "Seasonal,,no,no",
        "Collection Month,,3,3", "Series Start,,2024-01-01,2024-01-01", "No. Obs,,12,12", "Series ID,,A23K,A24C",
    ],
    "numbers under any name, after units": ["Unit:,,$,$", "Multiplier:,,1,1", "Start,,1990,1995", "Time,,AB,CD"],
    "one row of numbers": ["Decimals,,2,2"],
    "ending in a date": [",,Advertising,Turnover", "unit multiplier,,1,1", "last update,,2024-07-01,2024-07-01"],
    "column numbers": ["1,2,3,4"],
    "column numbers in brackets": [",,(1),(2)"],
}  # fmt: skip


@SQL
@pytest.mark.parametrize("form", METADATA)
def test_metadata_under_the_header_is_left_out(read, form, sql):
    result = read(text(HEADER, METADATA[form], BODY), SALES, **sql)
    assert (values(result), result.dropped) == (VALUES, {})
    assert f"units or notes: {len(METADATA[form])} line" in result.notes


def test_first_rows_that_only_resemble_metadata_are_data(read):
    assert read(text("x,y,z", "1,2,3", "4,6,7", "5,8,9"), XY).rows.height == 3
    assert read(text("g,x,y", "Base,1,2", "Unit,2,5", "Pro,3,4"), XY).rows.height == 3
    assert read(text("code,x,y", "text,kg,$", "HQ,1,2", "11,2,5", "12,3,4", "13,3,4"), XY).rows.height == 4
    assert read(text("year,x,y", "2019,,", "2020,2,5", "2021,3,4"), XY).dropped == {"y is missing": 1}


def subtotal(start, label=None):
    rows = ROWS[start : start + 4]
    return f"2024-01-01,{label or rows[0][1]},1000,{sum(row[3] for row in rows)}"


NOT_DATA = {
    "a leading total that is not the sum": [HEADER, ",Total,99999,999999", BODY],
    "a leading total under any name": [HEADER, f"2024-01-01,Germany,{SUMS}", BODY],
    "a leading total of one column": [HEADER, f"2024-01-01,Germany,1400,{SUMS.split(',')[1]}", BODY],
    "a leading average of all": [HEADER, "2024-01-01,All,1400,4000", BODY],
    "a total amid the rows": [HEADER, BODY[:7], f"2024-01-01,World,{SUMS}", BODY[7:]],
    "the total of an incomplete list": [HEADER, "2024-01-01,All regions,19000,59000", BODY],
    "subtotals that head their rows": [
        HEADER,
        f",Germany,{SUMS}",
        *([subtotal(at), *BODY[at : at + 4]] for at in (0, 4, 8)),
    ],
    "subtotals that close them": [HEADER, *([*BODY[at : at + 4], subtotal(at)] for at in (0, 4, 8))],
    "joined files with units": [HEADER, ",,$,kg", BODY[:5], HEADER, ",,$,kg", BODY[5:]],
    "closing statistics": [HEADER, BODY, "", ",Min,1,2", ",Median,3,4", ",Max,5,6", ",Std. dev,1,1"],
    "another table below": [HEADER, BODY, "", "By channel", "channel,kind,visits,orders", "Web,a,5,6", "Shop,b,7,8"],
    "a total above another table": [HEADER, BODY, f",,{SUMS}", "", "channel,kind,visits,orders", "Web,a,5,6"],
    "a wider table below": [HEADER, BODY, "", "channel,kind,visits,orders,share", "Web,a,5,6,1", "Shop,b,7,8,2"],
    "a narrower table below": [HEADER, BODY, "", "channel,kind,visits", "Web,a,5", "Shop,b,7"],
    "a longer table beside": [f"{HEADER},,item,n", [f"{row},,a,1" for row in BODY], ",,,,,b,2", ",,,,,c,3"],
    "a total in a table beside": [f"item,n,,{HEADER}", [f"a,1,,{row}" for row in BODY[:-1]], f"Total,11,,{BODY[-1]}"],
}


@pytest.mark.parametrize("form", NOT_DATA)
def test_totals_and_other_tables_are_left_out(read, form):
    result = read(text(*NOT_DATA[form]), SALES)
    assert (values(result), result.dropped) == (VALUES, {})


def test_a_series_of_sums_is_kept_for_those_who_ask_for_it(read):
    content = text(HEADER, *([subtotal(at, "Europe"), *BODY[at : at + 4]] for at in (0, 4, 8)))
    assert "kept as a series: 3 lines" in read(content, SALES).warnings
    assert read(content, SALES, where="region = 'Europe'").rows.height == 3


def test_a_large_row_that_is_not_the_sum_is_data(read):
    assert values(read(text(HEADER, "2024-01-01,China,9000,70000", BODY), SALES)) == [(9000, 70000), *VALUES]


@pytest.mark.parametrize("between", [[""], ["Budget"], ["", "Source: Finance", "", "Table 2,Budget"]])
def test_a_second_table_with_the_same_columns_needs_a_choice(read, refusal, between):
    content = text(HEADER, BODY, between, HEADER, BUDGET)
    assert f"line {14 + len(between)} begins a second table with the same columns. Set data.table" in refusal(content)
    sizes = {table: read(content, table=table).rows.height for table in ("1", "2", "all")}
    assert sizes == {"1": 12, "2": 5, "all": 17}
    assert "no table 3" in refusal(content, table=3)


def test_a_second_table_whose_names_are_years(refusal):
    content = text("g,2010,2020", "a,1,2", "b,2,3", "", "g,2010,2020", "a,5,6")
    assert "second table" in refusal(content, {"y": "2020", "x": "2010"})


def test_a_longer_table_below_needs_a_choice(read, refusal):
    content = text("x,y", "1,2", "", "a,b", "3,4", "5,6")
    assert "longer table" in refusal(content, XY)
    assert values(read(content, XY, table=1)) == [(1, 2)]


@pytest.mark.usefixtures("small_pieces")
class TestAcrossPieces:
    ROWS = tuple(f"a,{n},2" for n in range(3000))

    def test_a_leading_total(self, read):
        assert read(text("g,x,y", f"UK,{sum(range(3000))},6000", self.ROWS), XY).rows.height == 3000

    def test_a_leading_giant_is_kept(self, read):
        result = read(text("g,x,y", "UK,90000000,90000", self.ROWS), XY)
        assert (result.rows.height, values(result)[-1], result.places[-1]) == (3001, (9e7, 9e4), ("sales.csv", 2))

    def test_two_tables(self, read):
        content = text("g,x,y", self.ROWS, "", "g,x,y", self.ROWS[:2000])
        assert [read(content, XY, table=table).rows.height for table in (1, 2)] == [3000, 2000]


LOOKALIKES = {
    "a sample named Base": ["dose,x,y", "Base,1,2", *(f"{at},{at + 7},{at * at}" for at in range(10, 15))],
    "round budgets": ["x,y", "100,7", "40,3", "60,5", "150,9", "70,4", "80,6"],
    "two cells a row, below a gap": ["x,y,note", "Jan 2021,5,", "Feb 2021,7,", "", "Mar 2021,8,", "Apr 2021,6,"],
}


@pytest.mark.parametrize("form", LOOKALIKES)
def test_data_that_resemble_metadata_subtotals_or_a_footer_are_kept(read, form):
    rows = LOOKALIKES[form]
    assert read(text(rows), {"y": "y", "x": "x"}).rows.height == len(list(filter(None, rows))) - 1
