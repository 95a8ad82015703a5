"""Tells from the members around a JSON reply's records that it is one page of several."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from fitsheet.errors import DataError

# Each is matched against a member's path, in lower case and with nothing but letters and a dot between its parts.
_HAS_MORE = r"(?:has|is)?(?:more|next)(?:pages?|results|items|records|data)?|(?:is)?truncated|exceededtransferlimit"
_IS_LAST = r"done|(?:is)?last(?:page)?"
_NEXT = (
    r"(?:odata)?next(?:page|records)?(?:ur[li]|link|token|cursor|offset|key|marker|number)?(?:\.\w+)?|(?:after|end)?cursor"
    r"|continuation(?:token)?|lastevaluatedkey"
)
_TOTAL = (
    r"odatacount|total(?:count|size|results?|records?|rows?|items?|elements|entries|hits)(?:\.value)?"
    r"|(?:records?|results?|rows?|items?)(?:count|total)|num(?:ber)?(?:found|matched)|n[b]?hits"
)
# Deeper in a reply, a bare total may be of anything, such as a population.
_BARE_TOTAL = r"^(?:.*(?:meta|pag|info|hits|result|response|data|head|query|search)\w*)?\.(?:count|total(?:\.value)?)$"
_DATE = r"\d{4}-\d\d-\d\d"
_PAGES = r"(?:total|num|nb)?pages|pagecount|lastpage"


@dataclass(frozen=True)
class Page:
    file: str
    records: int
    total: int | None
    pages: int | None
    has_next: bool | None


def page_of(file: str, wrapper: dict[str, Any], records: int, is_sum: Callable[[int], bool]) -> Page | None:
    """None if the reply says nothing of pages. `is_sum` tells a total of amounts from a total of records."""
    members = list(_members(wrapper))

    def values(pattern: str, *kinds: type) -> list[Any]:
        return [value for path, value in members if re.search(rf"\.(?:{pattern})$", path) and type(value) in kinds]

    def counts(pattern: str) -> list[int]:
        return [int(value) for value in values(pattern, int, str) if str(value).isdecimal()]

    flags = [*values(_HAS_MORE, bool), *(not is_last for is_last in values(_IS_LAST, bool))]
    links = values(_NEXT, str, int, type(None))
    links += [offset for offset in values("offset", str) if re.search("[A-Za-z]{2}", offset)]
    links += [after for after in values("after", str) if not re.match(_DATE, after)]
    links += [relation for relation in values("rel", str) if relation == "next"]
    has_next = any(flags or links) if flags or links else None
    bare_totals = [int(value) for path, value in members if re.search(_BARE_TOTAL, path) and str(value).isdecimal()]
    totals = [total for total in counts(_TOTAL) + bare_totals if total > records and not is_sum(total)]
    pages = max(counts(_PAGES), default=None)
    if totals or has_next is not None or pages:
        return Page(file, records, min(totals, default=None), pages, has_next)
    return None


def check_whole(pages: list[Page]) -> None:
    """Refuses the pages of a source unless together they make whole replies."""
    records = sum(page.records for page in pages)
    for page in pages:
        if page.total and page.total > records:
            lack = f"there are {page.total:,} records, of which {records:,} were read"
        elif page.pages and page.pages > len(pages):
            lack = f"there are {page.pages:,} pages, of which {len(pages):,} were read"
        elif page.has_next and not (page.total or page.pages) and all(other.has_next for other in pages):
            lack = "a next page follows"
        else:
            continue
        raise DataError(
            f"{page.file} is one page of a longer reply: it says that {lack}. Ask for all the records at once, or "
            "name every page under `path`."
        )


def _members(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _members(inner, f"{path}.{re.sub('[^a-z]', '', key.lower())}")
    elif isinstance(value, list) and path.endswith(".links"):
        for inner in value:
            yield from _members(inner, path)
    else:
        yield path, value
