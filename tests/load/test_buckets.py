"""Against as much of S3 as reading takes, on loopback."""

import sys
from io import BytesIO
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from fitsheet.errors import DataError, SetupError
from loading import FRAME, ROWS, lines, loaded, text
from serving import PASSWORD, serving

pytestmark = pytest.mark.usefixtures("no_proxy_or_cloud_login")
SALES = text(lines()).encode()
ENTRY = "<Contents><Key>{}</Key><Size>{}</Size><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"


def parquet(frame):
    frame.write_parquet(content := BytesIO())
    return content.getvalue()


def bucket(objects):
    def answer(request):
        url = urlsplit(request.path)
        key = unquote(url.path).removeprefix("/bucket").lstrip("/")
        if not request.headers.get("Authorization", "").startswith("AWS4-HMAC-SHA256 Credential=KEY-ID/"):
            return 403, b"", {}
        if "list-type" in url.query:
            prefix = parse_qs(url.query).get("prefix", [""])[0]
            entries = [ENTRY.format(name, len(body)) for name, body in objects.items() if name.startswith(prefix)]
            return 200, f"<ListBucketResult>{''.join(entries)}</ListBucketResult>".encode(), {}
        return (200, objects[key], {}) if key in objects else (404, b"", {})

    return serving(answer)


def at(host, path, **changes):
    s3 = {"endpoint": f"http://{host}", "region": "eu-west-1", "access_key_id": "KEY-ID", "secret_access_key": PASSWORD}
    return {"path": f"s3://bucket/{path}", "s3": s3 | changes}


def test_objects_folders_and_globs(tmp_path):
    parts = {
        f"parts/region={name}/0.parquet": parquet(rows.drop("region")) for (name,), rows in FRAME.group_by("region")
    }
    markers = dict.fromkeys(["parts/", "parts/_SUCCESS", "parts/region=West/", "parts/empty/"], b"")
    with bucket({"sales 1.csv": SALES} | parts | markers) as (host, _):
        for path in ("sales 1.csv", "*.csv", "parts/", "parts", "parts/**/*.parquet"):
            assert loaded(tmp_path, at(host, path)).table == ROWS
        for path, login in (("absent.csv", {}), ("absent/*.csv", {}), ("sales 1.csv", {"access_key_id": "OTHER"})):
            with pytest.raises(DataError, match=r"data\.path: .*s3://bucket/"):
                loaded(tmp_path, at(host, path, **login))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("**/sales.csv", ["a/b/sales.csv", "sales.csv"]),
        ("a/q?.csv", ["a/q1.csv"]),
        ("a/*.csv", ["a/presales.csv", "a/q1.csv", "a/q10.csv", "a/q[1].csv"]),
        ("a/q[1].csv", ["a/q[1].csv"]),
        ("*/**/s*.csv", ["a/b/sales.csv"]),
    ],
)
def test_a_glob_matches_what_it_would_on_a_disk(tmp_path, pattern, expected):
    names = [
        "sales.csv",
        "a/presales.csv",
        "a/b/sales.csv",
        "a/_temporary/sales.csv",
        "a/q1.csv",
        "a/q10.csv",
        "a/q[1].csv",
    ]
    objects = {name: f"x,y\n{place},1\n".encode() for place, name in enumerate(names)}
    for name, content in objects.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    with bucket(objects) as (host, _):
        for data in ({"path": pattern}, at(host, pattern)):
            inputs = loaded(tmp_path, data, {"y": "y", "x": "x"}).dataset.ledger.inputs
            assert [file.name.removeprefix("s3://bucket/") for file in inputs] == expected


@pytest.mark.parametrize("path", ["t/", "t/year=2024/*.parquet"])
def test_a_delta_table_is_refused(tmp_path, path):
    objects = {"t/_delta_log/0.json": b"{}", "t/year=2024/0.parquet": parquet(FRAME)}
    with bucket(objects) as (host, _), pytest.raises(DataError, match="Delta"):
        loaded(tmp_path, at(host, path))


def test_the_config_outranks_the_environment(tmp_path, monkeypatch):
    with bucket({"a.csv": SALES}) as (host, ours), bucket({}) as (elsewhere, theirs):
        others = {"ACCESS_KEY_ID": "OTHER", "SECRET_ACCESS_KEY": "other", "SESSION_TOKEN": "other", "REGION": "other"}
        for name, value in (others | dict.fromkeys(["ENDPOINT_URL", "ENDPOINT_URL_S3"], f"http://{elsewhere}")).items():
            monkeypatch.setenv(f"AWS_{name}", value)
        assert loaded(tmp_path, at(host, "a.csv")).table == ROWS
    assert not theirs
    assert not [request for request in ours if "other" in str(request.headers)]


def test_the_environments_token_goes_with_its_own_keys(tmp_path, monkeypatch):
    for name, value in {"ACCESS_KEY_ID": "KEY-ID", "SECRET_ACCESS_KEY": PASSWORD, "SESSION_TOKEN": "brief"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    with bucket({"a.csv": SALES}) as (host, requests):
        for keys in ({}, {"access_key_id": None, "secret_access_key": None}):
            assert loaded(tmp_path, at(host, "a.csv", **keys)).table == ROWS
    assert {request.headers["x-amz-security-token"] for request in requests} == {"brief"}
    with serving(lambda _: (400, b"<Token-0>brief</Token-0>", {})) as (host, _), pytest.raises(DataError) as caught:
        loaded(tmp_path, at(host, "*.csv"))
    assert "<Token-0>***" in str(caught.value)


@pytest.mark.parametrize(
    ("module", "extra", "data"),
    [
        ("obstore", "s3", at("127.0.0.1:1", "a.csv")),
        ("adbc_driver_postgresql.dbapi", "postgres", {"database": "postgresql://127.0.0.1:1/a", "query": "SELECT 1"}),
    ],
)
def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch, module, extra, data):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SetupError, match=rf'pip install .* "\.\[{extra}\]"'):
        loaded(tmp_path, data)
