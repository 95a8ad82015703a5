"""What a run stores so that it can be sent later, without its data. It holds no address."""

from datetime import timedelta

from pydantic import BaseModel

SYNOPSES_FILE = "summaries.json"
# The same report within this time is a retry. A daily schedule's next run comes later, even when clocks change.
RERUN = timedelta(hours=20)


class Synopsis(BaseModel):
    """Of one report. That of a split report has nothing of other groups."""

    group: str | None
    """The `split_by` value, or None for the whole report."""
    title: str
    lines: tuple[str, ...]
    news: tuple[str, ...]
    """Those of the lines that are worth repeating to a reader who missed them."""
    has_news: bool
    """Also for a report that follows no other, although it has no such lines."""
    stem: str | None
    """Its files' path in the run's folder, without a suffix."""
    fingerprint: str
    """Equal for a rerun with the same settings and results, although that has no changes to tell."""


class Synopses(BaseModel):
    heading: str
    """The config's title. That of the whole report tells of other groups' news."""
    split_by: str | None
    period: str
    """Equal for runs whose data reach equally far."""
    whole: Synopsis
    splits: dict[str, Synopsis]

    def of(self, group: str | None) -> Synopsis:
        """A group that has left the data has no report, and its readers are told so."""
        if group is None:
            return self.whole
        if group in self.splits:
            return self.splits[group]
        notice = (f"There is no report for {group} this time, as the data used have no figures for it.",)
        return Synopsis(
            group=group,
            title=f"{self.heading}: {group} (figures missing)",
            lines=notice,
            news=notice,
            has_news=True,
            stem=None,
            fingerprint=f"absent {self.period}",
        )
