"""Fetches `https://` and `s3://` paths into the scratch folder, so that every format is read in one way."""

from collections.abc import Iterator

from fitsheet.config.data import S3
from fitsheet.errors import DataError
from fitsheet.load.sources.files import File
from fitsheet.load.workplace import Workplace


def remote_files(address: str, s3: S3, work: Workplace, place: str) -> Iterator[File]:
    scheme = address.partition("://")[0].lower()
    if scheme == "s3":
        from fitsheet.load.sources.buckets import bucket_files

        yield from bucket_files(address, s3, work, place)
    elif scheme in ("http", "https"):
        from fitsheet.load.sources.web import web_file

        yield web_file(address, work, place)
    else:
        raise DataError(f"{place}: {scheme}:// is not a kind of path; use https:// or s3://, or `database` for one")
