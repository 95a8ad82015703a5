"""Against a web server on loopback."""

import base64
import ssl
from urllib.parse import unquote

import pytest
import trustme

from fitsheet.config import make_config
from fitsheet.errors import DataError, FitsheetError, SystemFaultError
from fitsheet.load.sources import web
from fitsheet.run.stages import run_config
from loading import MODEL, ROWS, lines, loaded, text
from serving import PASSWORD, free_port, serving

pytestmark = pytest.mark.usefixtures("no_proxy_or_cloud_login")
SALES = text(lines()).encode()


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(web, "RETRIES", web.RETRIES.new(backoff_factor=0))


def anything(_):
    return 200, SALES, {}


def login_of(request):
    return base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()


def test_https(tmp_path, monkeypatch):
    def answer(request):
        if request.path == "/cut.csv":
            return 200, SALES, {"Content-Length": 10_000}
        return (200, SALES, {}) if request.path.startswith("/sales%201.csv") else (404, b"", {})

    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with serving(answer, context) as (host, requests):
        site = f"https://ann:{PASSWORD}@{host}"
        with pytest.raises(SystemFaultError, match="certificate"):
            loaded(tmp_path, {"path": f"{site}/sales 1.csv"})
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        result = loaded(tmp_path, {"path": f"{site}/sales 1.csv?token=abracadabra"})
        assert (result.table, result.places[0]) == (ROWS, (f"https://{host}/sales 1.csv", 2))
        assert result.dataset.ledger.inputs[0].modified == 1_704_067_200
        assert login_of(requests[0]) == f"ann:{PASSWORD}"
        with pytest.raises(DataError, match=f"data.path: https://{host}/absent.csv answered 404"):
            loaded(tmp_path, {"path": f"{site}/absent.csv"})
        with pytest.raises(SystemFaultError, match="broke off"):
            loaded(tmp_path, {"path": f"{site}/cut.csv"})


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_asked_again(tmp_path, status):
    busy = (status, b"Later", {"Retry-After": 0})
    answers = iter([busy, busy, anything(None)])
    with serving(lambda _: next(answers)) as (host, _):
        assert loaded(tmp_path, {"path": f"http://{host}/a.csv"}).table == ROWS
    with serving(lambda _: busy) as (host, requests), pytest.raises(SystemFaultError, match=f"answered {status}"):
        loaded(tmp_path, {"path": f"http://{host}/a.csv"})
    assert len(requests) == 5


def test_a_login_follows_a_redirect_only_within_its_host(tmp_path):
    with serving(anything) as (stranger, theirs):
        moves = {"/a.csv": "/b.csv", "/b.csv": f"http://{stranger}/c.csv"}
        with serving(lambda request: (302, b"", {"Location": moves[request.path]})) as (host, ours):
            assert loaded(tmp_path, {"path": f"http://ann:{PASSWORD}@{host}/a.csv"}).table == ROWS
    assert [login_of(request) for request in (*ours, *theirs)] == [f"ann:{PASSWORD}", f"ann:{PASSWORD}", ""]


def test_parameters_may_hold_spaces_and_accents(tmp_path):
    with serving(lambda _: (200, SALES, {"Last-Modified": "0"})) as (host, requests):
        assert loaded(tmp_path, {"path": f"http://{host}/a?city=São Paulo&to=a@b.c&done=5%25"}).table == ROWS
    assert unquote(requests[0].path) == "/a?city=São Paulo&to=a@b.c&done=5%"


def test_a_proxy_is_taken_from_the_environment(tmp_path, monkeypatch):
    address = f"http://127.0.0.1:{free_port()}/a.csv"
    with serving(anything) as (proxy, requests):
        monkeypatch.setenv("http_proxy", f"http://{proxy}")
        assert loaded(tmp_path, {"path": address}).table == ROWS
    assert requests[0].path == address


@pytest.mark.parametrize(("status", "headers"), [(200, {"Link": '</a?page=2>; rel="next"'}), (206, {})])
def test_one_page_of_a_reply_is_refused(tmp_path, status, headers):
    with serving(lambda _: (status, SALES, headers)) as (host, _), pytest.raises(DataError, match="only one page"):
        loaded(tmp_path, {"path": f"http://{host}/a"})


@pytest.mark.parametrize("password", ["alpha#omega", "123#omega", "alpha/omega", "alpha?omega", "alpha@omega", "ömega"])
def test_a_password_is_sent_as_typed_and_never_shown(tmp_path, password):
    with serving(lambda _: (401, b"", {})) as (host, requests), pytest.raises(DataError) as caught:
        loaded(tmp_path, {"path": f"http://ann:{password}@{host}/a.csv"})
    assert login_of(requests[0]) == f"ann:{password}"
    assert str(caught.value).startswith(f"data.path: http://{host}/a.csv answered 401")


def test_no_failure_quotes_the_parameters(tmp_path):
    with serving(lambda request: (302, b"", {"Location": request.path})) as (host, _):
        for place in (host, f"127.0.0.1:{free_port()}", "127.0.0.1:port", "ann:a@127.0.0.1/omega@127.0.0.1"):
            with pytest.raises(FitsheetError) as caught:
                loaded(tmp_path, {"path": f"http://{place}/a.csv?q=omega ü"})
            assert "omega" not in str(caught.value)


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("http://HOST/${FEED_TOKEN}/a.csv", "/***/a.csv"),
        ("http://HOST/feeds/${FEED}.csv", "/feeds/***"),
        ("${WHOLE}", "/***/a.csv"),
        ("http://HOST/d/k9Zq47xPw2-Lm3vT8uYb/export", "/d/***/export"),
        ("http://HOST/sales_2024_q1_final_v2/a.csv;session=k9Zq47xPw2", "/sales_2024_q1_final_v2/a.csv"),
    ],
)
def test_a_secret_in_a_path_is_in_no_file_of_the_run(tmp_path, monkeypatch, path, shown):
    secret = "k9Zq47xPw2"
    with serving(anything) as (host, requests):
        for name, value in {"FEED_TOKEN": secret, "FEED": secret, "WHOLE": f"http://{host}/{secret}/a.csv"}.items():
            monkeypatch.setenv(name, value)
        settings = {"data": {"path": path.replace("HOST", host)}, "model": MODEL, "report": {"formats": []}}
        outcome = run_config(make_config(settings), tmp_path)
    assert secret in requests[0].path
    assert outcome.record.inputs[0].name == f"http://{host}{shown}"
    assert not [file.name for file in outcome.folder.iterdir() if secret.encode() in file.read_bytes()]


def test_a_secret_in_a_local_path_is_not_in_the_ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("SHARE_TOKEN", "k9Zq47xPw2")
    (tmp_path / "k9Zq47xPw2.csv").write_bytes(SALES)
    result = loaded(tmp_path, {"path": "${SHARE_TOKEN}.csv"})
    assert (result.places[0], result.dataset.ledger.inputs[0].name) == (("***.csv", 2), "***.csv")
    assert "Read ***.csv" in result.notes
