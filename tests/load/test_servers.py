"""PostgreSQL, HTTPS and S3, each against a server on loopback."""

import base64
import os
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import trustme

from fitsheet.errors import DataError, SetupError, SystemFaultError
from loading import FRAME, ROWS, lines, loaded, text

PASSWORD = "open-sesame"
LOGIN = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def parquet(frame):
    frame.write_parquet(content := BytesIO())
    return content.getvalue()


@pytest.fixture(autouse=True)
def no_proxy_or_cloud_login(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("AWS_", "PG")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def postgres():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("needs PostgreSQL: apt-get install postgresql")
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-D",
            "data",
            "-U",
            "ann",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        run("pg_ctl", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        try:
            address = f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/postgres"
            rows = ", ".join(str((str(day), *rest)) for day, *rest in ROWS)
            columns = "date date, region varchar(9), ad_spend numeric(9, 2), sales money, key uuid, tags int[]"
            run(
                "psql",
                address,
                "-c",
                f"CREATE TABLE sales ({columns}); CREATE SEQUENCE n; INSERT INTO sales VALUES {rows}",
            )
            yield address
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


def test_postgres_gives_the_same_table_without_its_password(postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP", postgres)
    data = {"database": "${SHOP}", "query": "SELECT * FROM sales -- all of it"}
    result = loaded(tmp_path, data)
    assert result.table == ROWS
    assert PASSWORD not in repr((result.dataset.ledger, result.dataset.study, result.dataset.study.config.redacted()))
    joined = {"sources": {"shop": data}, "query": "FROM shop WHERE region = 'West'"}
    assert loaded(tmp_path, joined).table == ROWS[8:]


def test_postgres_faults_are_explained_without_the_password(postgres, tmp_path):
    faults = [
        (postgres.replace("ann:", "bob:"), "SELECT 1", DataError, "password authentication failed"),
        (postgres.replace("-sesame", "-sesame@/a"), "SELECT 1", DataError, "percent-encode"),
        (postgres, "SELECT * FROM absent", DataError, r'data\.query: .*"absent" does not exist'),
        (postgres, "SELECT *, nextval('n') FROM sales WHERE nextval('n') > 0", DataError, "read-only"),
        (postgres, "DELETE FROM sales RETURNING *", DataError, r"data\.query"),
        (f"postgresql://ann:{PASSWORD}@127.0.0.1:{free_port()}/a", "SELECT 1", SystemFaultError, "cannot connect"),
    ]
    for database, query, kind, words in faults:
        with pytest.raises(kind, match=words) as caught:
            loaded(tmp_path, {"database": database, "query": query})
        assert "sesame" not in str(caught.value)


class Files(BaseHTTPRequestHandler):
    """A web server behind a login and, under /bucket, as much of S3 as reading takes."""

    objects = {"sales 1.csv": text(lines()).encode(), "parts/_SUCCESS": b""} | {
        f"parts/region={region}/0.parquet": parquet(rows.drop("region")) for (region,), rows in FRAME.group_by("region")
    }

    def do_GET(self):
        url, login = urlsplit(self.path), self.headers["Authorization"] or ""
        key = unquote(url.path).removeprefix("/bucket").lstrip("/")
        if not (login == LOGIN or login.startswith("AWS4-HMAC-SHA256 Credential=KEY-ID/")):
            self.answer(403, b"")
        elif "list-type" in url.query:
            entry = "<Contents><Key>{}</Key><Size>1</Size><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
            keys = [key for key in self.objects if key.startswith(parse_qs(url.query).get("prefix", [""])[0])]
            self.answer(200, f"<ListBucketResult>{''.join(map(entry.format, keys))}</ListBucketResult>".encode())
        elif key == "cut.csv":
            self.answer(200, self.objects["sales 1.csv"], promised=10_000)
        else:
            self.answer(200 if key in self.objects else 404, self.objects.get(key, b""))

    def answer(self, status, body, promised=None):
        self.send_response(status)
        self.send_header("Content-Length", promised or len(body))
        self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_https(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with serving(context) as host:
        site = f"https://ann:{PASSWORD}@{host}"
        with pytest.raises(SystemFaultError, match="certificate"):
            loaded(tmp_path, {"path": f"{site}/sales 1.csv"})
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        result = loaded(tmp_path, {"path": f"{site}/sales 1.csv?token=abracadabra"})
        assert (result.table, result.places[0]) == (ROWS, (f"https://{host}/sales 1.csv", 2))
        assert result.dataset.ledger.inputs[0].modified == 1_704_067_200
        with pytest.raises(DataError, match=f"data.path: https://{host}/absent.csv answered 404"):
            loaded(tmp_path, {"path": f"{site}/absent.csv"})
        with pytest.raises(SystemFaultError, match="broke off"):
            loaded(tmp_path, {"path": f"{site}/cut.csv"})


def test_s3(tmp_path):
    with serving() as host:
        s3 = {
            "endpoint": f"http://{host}",
            "region": "eu-west-1",
            "access_key_id": "KEY-ID",
            "secret_access_key": PASSWORD,
        }
        for path in ("sales 1.csv", "*.csv", "parts/", "parts/**/*.parquet"):
            assert loaded(tmp_path, {"path": f"s3://bucket/{path}", "s3": s3}).table == ROWS
        for path, login in (("absent.csv", {}), ("absent/*.csv", {}), ("sales 1.csv", {"access_key_id": "OTHER"})):
            with pytest.raises(DataError, match=r"data\.path: .*s3://bucket/"):
                loaded(tmp_path, {"path": f"s3://bucket/{path}", "s3": s3 | login})


@pytest.mark.parametrize(
    ("module", "extra", "data"),
    [
        ("obstore", "s3", {"path": "s3://bucket/a.csv", "s3": {"endpoint": "http://127.0.0.1:1", "region": "r"}}),
        ("adbc_driver_postgresql.dbapi", "postgres", {"database": "postgresql://127.0.0.1:1/a", "query": "SELECT 1"}),
    ],
)
def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch, module, extra, data):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SetupError, match=rf'pip install "\.\[{extra}\]"'):
        loaded(tmp_path, data)
