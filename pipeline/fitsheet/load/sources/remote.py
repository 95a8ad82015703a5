"""Fetches `https://` and `s3://` paths into the scratch folder, so that every format is read in one way."""

import base64
import fnmatch
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from datetime import timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from fitsheet.config.data import S3
from fitsheet.config.origin import without_secrets
from fitsheet.errors import DataError, SystemFaultError
from fitsheet.load.sources.extras import extra
from fitsheet.load.sources.files import File, is_data_name, natural_key

_TIMEOUT = 60
_PIECE = 1 << 20


def remote_files(address: str, s3: S3, scratch: Path, place: str) -> Iterator[File]:
    scheme = address.partition("://")[0].lower()
    if scheme == "s3":
        yield from _from_s3(address, s3, scratch, place)
    elif scheme in ("http", "https"):
        yield _from_web(address, scratch, place)
    else:
        raise DataError(f"{place}: {scheme}:// is not a kind of path; use https:// or s3://, or `database` for one")


def _save(pieces: Iterable[bytes], scratch: Path) -> Path:
    path = scratch / f"download-{uuid.uuid4().hex}"
    with path.open("wb") as file:
        file.writelines(pieces)
    return path


def _from_web(address: str, scratch: Path, place: str) -> File:
    import ssl
    from http.client import HTTPException
    from urllib.error import HTTPError, URLError
    from urllib.request import Request, urlopen

    name = without_secrets(address)
    try:
        parts = urlsplit(address)
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2], path=quote(parts.path, safe="/%:@=+,;")).geturl()
        request = Request(url, headers={"User-Agent": "fitsheet"})
        if parts.username:
            login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {login}")
        with urlopen(request, timeout=_TIMEOUT) as response:
            path = _save(iter(lambda: response.read(_PIECE), b""), scratch)
            if response.length:
                raise SystemFaultError(f"{place}: the download of {name} broke off; try again")
            modified = response.headers["Last-Modified"]
        return File(path, name, parsedate_to_datetime(modified).timestamp() if modified else None)
    except HTTPError as error:
        error.close()
        fault = DataError if error.code < 500 else SystemFaultError
        raise fault(f"{place}: {name} answered {error.code} {error.reason}; check the address and its login") from None
    except ValueError:
        raise DataError(f"{place}: not a valid address; percent-encode any / ? # @ or space in a password") from None
    except (URLError, HTTPException, ConnectionError, TimeoutError, ssl.SSLError) as error:
        raise SystemFaultError(f"{place}: cannot fetch {name}: {getattr(error, 'reason', error)}") from None


def _from_s3(address: str, s3: S3, scratch: Path, place: str) -> Iterator[File]:
    obstore = extra("obstore", "s3", "s3:// paths")
    bucket, _, pattern = address.partition("://")[2].partition("/")
    try:
        store = obstore.store.S3Store(bucket, **_s3_options(s3))
        keys = _matching_keys(store, pattern)
        if not keys:
            raise DataError(f"{place}: no data file matches {address}")
        for key in sorted(keys, key=natural_key):
            result = store.get(key)
            modified = result.meta["last_modified"].timestamp()
            yield File(_save(result.stream(_PIECE), scratch), f"s3://{bucket}/{key}", modified)
    except (obstore.exceptions.BaseError, FileNotFoundError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        is_refusal = isinstance(error, FileNotFoundError | ValueError) or re.search(r"\b40\d\b|redirect", cause)
        fault = DataError if is_refusal else SystemFaultError
        raise fault(f"{place}: cannot read {address}: {cause}. Check the path and the settings under `s3`.") from None


def _s3_options(s3: S3) -> dict[str, Any]:
    secrets = {key: getattr(s3, key) for key in ("access_key_id", "secret_access_key", "session_token")}
    options = {key: secret.get_secret_value() for key, secret in secrets.items() if secret}
    options |= {key: value for key, value in {"endpoint": s3.endpoint, "region": s3.region}.items() if value}
    # With no key at all, the client would go looking for a cloud metadata service.
    options["skip_signature"] = not (s3.access_key_id or os.environ.get("AWS_ACCESS_KEY_ID"))
    client = {"allow_http": True, "timeout": timedelta(hours=6), "read_timeout": timedelta(seconds=_TIMEOUT)}
    return options | {"client_options": client, "retry_config": {"max_retries": 3}}


def _matching_keys(store: Any, pattern: str) -> list[str]:
    is_folder = not pattern or pattern.endswith("/")
    if not is_folder and "*" not in pattern:
        return [pattern]
    prefix = pattern.partition("*")[0].rpartition("/")[0]
    keys = [item["path"] for batch in store.list(prefix or None) for item in batch]
    if is_folder:
        return [key for key in keys if is_data_name(key.removeprefix(pattern))]
    is_deep = "**" in pattern
    matches = fnmatch.filter(keys, pattern.replace("**/", "*"))
    return [key for key in matches if is_deep or key.count("/") == pattern.count("/")]
