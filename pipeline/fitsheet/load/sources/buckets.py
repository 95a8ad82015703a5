"""Downloads the objects that an `s3://` path names."""

import fnmatch
import os
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from pydantic import SecretStr

from fitsheet.config.data import S3
from fitsheet.errors import DataError, SystemFaultError
from fitsheet.load.sources.extras import extra
from fitsheet.load.sources.files import File, is_data_name, natural_key
from fitsheet.load.workplace import Workplace

_PIECE = 1 << 20
_CLIENT = {"allow_http": True, "timeout": timedelta(hours=6), "read_timeout": timedelta(seconds=60)}
_RETRIES = {"max_retries": 3}


def bucket_files(address: str, s3: S3, work: Workplace, place: str) -> Iterator[File]:
    obstore = extra("obstore", "s3", "s3:// paths")
    bucket, _, pattern = address.partition("://")[2].partition("/")
    options = _location(s3) | _login(s3, place)
    try:
        store = obstore.store.S3Store(bucket, client_options=_CLIENT, retry_config=_RETRIES, **options)
        keys = _matching_keys(store, pattern, place)
        if not keys:
            raise DataError(f"{place}: no data file matches {address}")
        for key in keys:
            result, path = store.get(key), work.new_path()
            modified = result.meta["last_modified"].timestamp()
            with path.open("wb") as file:
                file.writelines(result.stream(_PIECE))
            yield File(path, f"s3://{bucket}/{key}", modified)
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


def _matching_keys(store: Any, pattern: str, place: str) -> list[str]:
    is_folder = not pattern or pattern.endswith("/")
    if not is_folder and "*" not in pattern:
        return [pattern]
    prefix = pattern.partition("*")[0].rpartition("/")[0]
    keys = sorted((item["path"] for batch in store.list(prefix or None) for item in batch), key=natural_key)
    if is_folder:
        return [key for key in keys if is_data_name(key.removeprefix(pattern))]
    is_deep = "**" in pattern
    matches = fnmatch.filter(keys, pattern.replace("**/", "*"))
    return [key for key in matches if is_deep or key.count("/") == pattern.count("/")]
