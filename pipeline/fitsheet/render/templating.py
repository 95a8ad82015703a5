"""The Jinja2 environment: escaping on, undefined names an error, users' templates first."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError, TemplateSyntaxError
from markupsafe import Markup, escape

from fitsheet.config.report import Report
from fitsheet.errors import ConfigError
from fitsheet.language.grammar import with_single_stops
from fitsheet.render import theme
from fitsheet.render.prerequisites import template_folders
from fitsheet.render.text import printable, unbroken
from fitsheet.render.views.table import VERDICT_SIGNS

_LONGEST_UNBROKEN = 24
NEW_PAGE = Markup("<!--new page-->")
"""Stands between top-level elements. The PDF starts a page there, so another process may set what follows."""


def environment(report: Report) -> Environment:
    folders = tuple(template_folders(report))
    return _new_environment(folders) if report.templates else _bundled_environment(folders)


def check_syntax(report: Report) -> None:
    templates = environment(report)
    with explained(report):
        for name in templates.list_templates(extensions=["j2"]):
            templates.get_template(name)


@contextmanager
def explained(report: Report) -> Iterator[None]:
    """A fault in a user's template is theirs to fix, so it gets its file and line in place of a traceback."""
    try:
        yield
    except (TemplateError, UnicodeDecodeError) as error:
        if not report.templates:
            raise
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, TemplateSyntaxError):
            places.append((str(error.filename), error.lineno))
        theirs = [f"{name}, line {line}" for name, line in places if Path(name).is_relative_to(report.templates)]
        problem = error.message if isinstance(error, TemplateError) else "a template is not saved as UTF-8"
        raise ConfigError(f"report.templates: {theirs[-1] if theirs else report.templates}: {problem}") from None


def _new_environment(folders: tuple[Path, ...]) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(folders, encoding="utf-8-sig"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"code_spans": _code_spans, "as_written": _as_written}
    templates.globals |= {"theme": theme, "new_page": NEW_PAGE, "signs": VERDICT_SIGNS}
    return templates


_bundled_environment = lru_cache(maxsize=1)(_new_environment)


def _finalize(value: object) -> object:
    return unbroken(printable(with_single_stops(value))) if type(value) is str else value


def _as_written(text: str) -> Markup:
    """For the user's own sentences, and for cells, which may be copied and matched to the data. Every dot stays."""
    return escape(unbroken(printable(text)))


def _code_spans(text: str) -> Markup:
    """Text between backticks set as code."""
    text = unbroken(printable(with_single_stops(text)))
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return escape(text)
    return Markup().join(_code(part) if i % 2 else part for i, part in enumerate(parts))


def _code(text: str) -> Markup:
    return Markup('<code class="{}">{}</code>').format("short" if len(text) <= _LONGEST_UNBROKEN else "", text)
