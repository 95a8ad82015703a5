"""Downloads the objects that an `s3://` path names."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import PurePosixPath
from typing import Any

from pydantic import SecretStr

from fitsheet.config.data import S3
from fitsheet.errors import DataError, SystemFaultError
from fitsheet.load.sources.extras import extra
from fitsheet.load.sources.files import File
from fitsheet.load.sources.selection import (
    LOG_FOLDERS,
    Selection,
    check_no_table_log,
    chosen_names,
    is_glob,
    listing_root,
)
from fitsheet.load.workplace import Workplace

_PIECE = 1 << 20
_CLIENT = {"allow_http": True, "timeout": timedelta(hours=6), "read_timeout": timedelta(seconds=60)}
_RETRIES = {"max_retries": 3}


def bucket_files(address: str, s3: S3, work: Workplace, place: str) -> Iterator[File]:
    obstore = extra("obstore", "s3", "s3:// paths")
    bucket, _, pattern = address.partition("://")[2].partition("/")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN"):  # A store's refusal may quote them.
        work.config.origin.learn(name, os.environ.get(name, ""))
    options = _location(s3) | _login(s3, place)
    try:
        store = obstore.store.S3Store(bucket, client_options=_CLIENT, retry_config=_RETRIES, **options)
        selection = _matching_keys(store, pattern, place)
        if not selection.taken:
            raise DataError(f"{place}: no data file matches {address}")
        for key in selection.taken:
            result, path = store.get(key), work.new_path()
            modified = result.meta["last_modified"].timestamp()
            with path.open("wb") as file:
                file.writelines(result.stream(_PIECE))
            yield File(path, f"s3://{bucket}/{key}", modified, selection.passed_over)
    except (obstore.exceptions.BaseError, FileNotFoundError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        is_refusal = isinstance(error, FileNotFoundError | ValueError) or re.search(r"\b40\d [A-Z]|redirect", cause)
        fault = DataError if is_refusal else SystemFaultError
        raise fault(f"{place}: cannot read {address}: {cause}. Check the path and the settings under `s3`.") from None


def _location(s3: S3) -> dict[str, Any]:
    # The client ranks AWS_ENDPOINT_URL_S3 above `endpoint`, so that is set too.
    options = {"endpoint": s3.endpoint, "aws_endpoint_url_s3": s3.endpoint, "region": s3.region}
    return {key: value for key, value in options.items() if value}


def _login(s3: S3, place: str) -> dict[str, Any]:
    """Given as a whole. Left to itself, the client mixes in the environment's, or asks a cloud metadata service."""
    key = _given(s3.access_key_id) or os.environ.get("AWS_ACCESS_KEY_ID")
    if not key:
        return {"skip_signature": True}
    secret = _given(s3.secret_access_key) or os.environ.get("AWS_SECRET_ACCESS_KEY")
    if not secret:
        raise DataError(f"{place}: the access key has no secret; set `s3.secret_access_key`")
    token = _given(s3.session_token)
    if not token and secret == os.environ.get("AWS_SECRET_ACCESS_KEY"):
        token = os.environ.get("AWS_SESSION_TOKEN") or None
    login = {"access_key_id": key, "secret_access_key": secret, "token": token, "expires_at": None}
    return {"skip_signature": False, "credential_provider": lambda: login}


def _given(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def _matching_keys(store: Any, pattern: str, place: str) -> Selection:
    """As on a disk: an object of that very name, else a glob's matches or a folder's data files."""
    if pattern and not pattern.endswith("/") and not is_glob(pattern):
        with suppress(FileNotFoundError):
            store.head(pattern)
            return Selection([pattern], ())
        pattern += "/"
    root = listing_root(pattern)
    keys = _files_under(store, root)
    if pattern in keys:
        return Selection([pattern], ())
    check_no_table_log(list(_logs_above(store, root)), place)
    return chosen_names(pattern, keys, place)


def _logs_above(store: Any, root: str) -> Iterator[str]:
    """Some keys of any table log that lies above the root, as far as the login may list there."""
    from obstore.exceptions import BaseError

    for parent in PurePosixPath(root).parents:
        for log in LOG_FOLDERS:
            with suppress(BaseError):
                yield from (item["path"] for item in next(iter(store.list(str(parent / log))), []))


def _files_under(store: Any, folder: str) -> list[str]:
    """Without the empty objects that consoles and Hadoop store to stand for folders."""
    sizes = {item["path"]: item["size"] for batch in store.list(folder or None) for item in batch}
    folders = {str(parent) for key in sizes for parent in PurePosixPath(key).parents}
    return [key for key, size in sizes.items() if size or (PurePosixPath(key).suffix and key not in folders)]
