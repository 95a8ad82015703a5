import pytest

from fitsheet.errors import DataError
from loading import ROWS, lines, loaded, text

XY = {"y": "y", "x": "x"}
GERMAN = text("Date;Region;Ad Spend;Sales", lines(";", "{:%d.%m.%Y}".format, lambda n: str(n).replace(".", ","))[1:])


def test_where_sees_numbers_and_dates_and_keeps_rows_and_lines(read):
    result = read(GERMAN, where="ad_spend > 1300.5 AND date < '2024-04-01' AND region <> 'Köln' -- why")
    assert result.table == [row for row in ROWS if row[2] > 1300.5 and row[0].month < 4 and row[1] != "Köln"]
    assert (result.rows["row"][0], result.places[0]) == (6, ("sales.csv", 7))
    assert (result.dropped, list(result.groups)) == ({"filtered out by `where`": 8}, ["North", "West"])


def test_where_may_look_at_the_whole_table(read):
    result = read(text("x,y", "1,5", "2,1", "3,9", "4,2"), XY, where="y > (SELECT avg(y) FROM data)")
    assert result.rows["row"].to_list() == [1, 3]


def test_a_bad_cell_matters_only_in_a_row_that_is_wanted(read, refusal):
    content = text("Title", "state,x,y", "final,1,2", "draft,about 2,3", "final,3,4")
    assert read(content, XY, where="state = 'final'").rows["x_0"].to_list() == [1, 3]
    assert "sales.csv, line 4: x is 'about 2'" in refusal(content, XY, where="y > 0")
    assert "SQL sees x as text, because of sales.csv, line 4" in refusal(content, XY, where="x + 1 > 0")


def test_an_ambiguous_column_matters_only_if_it_is_used(read, refusal):
    content = text("due,x,y", "01/02/2024,1,2")
    assert read(content, XY, query="SELECT x, y FROM data").rows.height == 1
    assert "data.date_format" in refusal(content, XY, where="due > '2024-01-15'")
    assert "data.decimal" in refusal(text("x;y", "1.200;7", "soon;0"), XY, where="y > 0")
    assert "data.decimal" in refusal(text("x;y", "1.200;7"), XY, where="y > 0")


def test_labels_survive_a_query(read):
    content = text("a,b,year,x,y", "007,1.10,2024,1,2", "7,1.1,2024,2,3", "NA,2,2023,3,4")
    result = read(content, XY | {"by": ["a", "b", "year"]}, query="FROM data WHERE year >= 2024")
    assert list(result.groups) == ["007 / 1.10 / 2024", "7 / 1.1 / 2024"]


def test_sources_are_joined_aggregated_and_unpivoted(tmp_path):
    (tmp_path / "orders.csv").write_text(
        text("store;year;amount", "007;2023;1,5", "007;2023;2", "007;2024;4", "7;2023;8")
    )
    (tmp_path / "spend.csv").write_text(text("Budget", "Store,2023,2024", '007,"$1,000",$20', "7,$30,"))
    query = """
        SELECT store, any_value(x) AS x, sum(amount) AS y, make_date(year, 1, 1) AS day
        FROM orders
        JOIN (SELECT store, year::INT AS year, x FROM (UNPIVOT spend ON "2023", "2024" INTO NAME year VALUE x))
        USING (store, year) GROUP BY ALL ORDER BY ALL"""
    data = {"sources": {"orders": {"path": "orders.csv"}, "spend": {"path": "spend.csv"}}, "query": query}
    result = loaded(tmp_path, data | {"where": "y < 8"}, XY | {"by": "store", "time": "day"})
    assert [(str(day), *rest) for day, *rest in result.table] == [
        ("2024-01-01", "007", 20, 4),
        ("2023-01-01", "007", 1000, 3.5),
    ]
    assert [file.name for file in result.dataset.ledger.inputs] == ["orders.csv", "spend.csv"]


def test_names_that_sql_cannot_tell_apart_are_refused(refusal):
    assert "both 'Y' to SQL" in refusal(text("x,y,Y", "1,2,3"), XY | {"y": "Y"}, query="FROM data")


def test_a_pivot_is_a_query(read):
    content = text("id,name,value", "1,x,5", "1,y,6")
    assert read(content, XY, query="PIVOT data ON name USING sum(value)").rows.select("x_0", "y_value").row(0) == (5, 6)


def test_files_that_disagree_on_a_column_give_sql_text(tmp_path):
    for name, rows in {"a.csv": ["12,,1,2"], "b.csv": ["K1A,2024-01-02,3,4.5"]}.items():
        (tmp_path / name).write_text(text("code,day,x,y", rows))
    data = {"path": "*.csv", "query": "SELECT * FROM data WHERE code LIKE '1%' OR year(day) = 2024"}
    assert loaded(tmp_path, data, XY).rows["y_value"].to_list() == [2, 4.5]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"where": "sails > 0"}, r'data\.where: .*"sails"'),
        ({"where": "region::INT > 0"}, r"data\.where: .*Köln"),
        ({"query": "SELECT FROM WHERE"}, r"data\.query: .*syntax"),
        ({"query": "COPY data TO 'out.csv'"}, r"data\.query: expected a single SELECT"),
        ({"query": "SELECT date, region, sales FROM data"}, "the query's result has no column 'ad_spend'"),
        ({"query": "FROM data WHERE false"}, "no rows"),
        ({"query": "FROM sqlite_scan('a.db', 'a')"}, "exists in the sqlite_scanner extension"),
    ],
)
def test_sql_faults_name_their_key(read, settings, words):
    with pytest.raises(DataError, match=f"(?s){words}"):
        read(GERMAN, **settings)
