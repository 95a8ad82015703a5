"""Finds the files or the database that a source names, and makes their reader."""

from collections.abc import Sequence
from functools import partial

from fitsheet.config.data import Source
from fitsheet.config.origin import Key, key_name, without_secrets
from fitsheet.errors import DataError
from fitsheet.load.files_reader import FilesReader
from fitsheet.load.reader import Reader
from fitsheet.load.request import Request
from fitsheet.load.sources.databases import described_database, file_database_table
from fitsheet.load.sources.files import File, local_files
from fitsheet.load.sources.opening import open_file
from fitsheet.load.sources.postgres import postgres_table
from fitsheet.load.sources.replaying import replayed
from fitsheet.load.sources.source_table import SourceTable
from fitsheet.load.workplace import Workplace
from fitsheet.tables.dataset import InputFile


def table_reader(table: SourceTable, source: Source, key: Key, wanted: Request, work: Workplace) -> Reader:
    return Reader([lambda *_: table], source, key, wanted, work)


def source_reader(source: Source, key: Key, wanted: Request, work: Workplace, path_key: Key | None = None) -> Reader:
    """For the files or the database of the source at this key of the config."""
    place = work.config.origin.place
    if source.database is None:
        files = work.once(
            path_key or key, lambda: _files(source.path, source, place(*(path_key or (*key, "path"))), work)
        )
        setting = key_name(key)
        openers = [partial(open_file, file, source, setting, work) for file in files]
        reader: Reader = FilesReader(openers, source, key, wanted, work)
        reader.inputs, reader.has_lines = tuple(file.described() for file in files), True
        return reader
    table, described = work.once(key, lambda: _query_result(source, key, work))
    reader = table_reader(table, source, key, wanted, work)
    reader.inputs = (described,)
    return reader


def _query_result(source: Source, key: Key, work: Workplace) -> tuple[SourceTable, InputFile]:
    assert source.database and source.query
    place = work.config.origin.place
    if source.database.startswith("postgres") and "://" in source.database:
        table = postgres_table(source.database, source.query, place(*key, "query"), work)
        described = InputFile(without_secrets(source.database), None, None, None)
    elif "://" in source.database or "password=" in source.database:
        raise DataError(f"{place(*key, 'database')}: expected a DuckDB or SQLite file, or a postgresql:// address")
    else:
        file, *others = _files([source.database], source, place(*key, "database"), work)
        if others:
            raise DataError(f"{place(*key, 'database')}: expected one file, found {len(others) + 1}")
        table, described = file_database_table(file, source.query, place(*key, "query"), work), described_database(file)
    return replayed(table, work), described


def _files(paths: Sequence[str], source: Source, place: str, work: Workplace) -> list[File]:
    """Each once, however many patterns match it. Remote ones are fetched, so that every format is read in one way."""
    files: dict[object, File] = {}
    for path in dict.fromkeys(paths):
        scheme = path.partition("://")[0].lower()
        if "://" not in path:
            for file in local_files(path, work.config.origin.folder, place):
                files.setdefault(file.path.resolve(), file)
        elif scheme == "s3":
            from fitsheet.load.sources.buckets import bucket_files

            for file in bucket_files(path, source.s3, work, place):
                files.setdefault(file.name, file)
        elif scheme in ("http", "https"):
            from fitsheet.load.sources.web import web_file

            files[path] = web_file(path, work, place)
        else:
            raise DataError(f"{place}: {scheme}:// is not a kind of path; use https:// or s3://, or `database` for one")
    return list(files.values())
