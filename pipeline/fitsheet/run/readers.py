"""Who is to get which report."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fitsheet.config import Config
from fitsheet.deliver.journal import Journal
from fitsheet.deliver.owed import Reader
from fitsheet.errors import SystemFaultError, UnreadableRunError
from fitsheet.language.grammar import listed
from fitsheet.load.mailing_list import Listing, match_groups, read_mailing_list, refuse_unknown
from fitsheet.publish.parquet import read_table
from fitsheet.publish.stored_runs import read_history
from fitsheet.tables.dataset import Dataset, by_column
from fitsheet.tables.schemas import GROUPS


@dataclass(frozen=True)
class Readership:
    readers: tuple[Reader, ...]
    warnings: tuple[str, ...]


class MailingList:
    """Making it checks the addresses, which needs no data."""

    def __init__(self, config: Config, output: Path, scratch: Path) -> None:
        self._config, self._output = config, output
        self._listings = read_mailing_list(config, scratch)

    def for_data(self, datasets: Sequence[Dataset]) -> Readership:
        split_by = self._config.report.split_by
        if not split_by:
            return self.for_groups(())
        column = by_column(self._config.model.by.index(split_by))
        return self.for_groups(dict.fromkeys(value for dataset in datasets for value in dataset.labels[column]))

    def for_groups(self, groups: Collection[str]) -> Readership:
        """`groups` are the `split_by` values that have a report."""
        settings, place = self._config.deliver, self._config.origin.place
        assert settings
        readers, warnings = [], []
        if settings.webhook:
            readers.append(Reader("webhook", settings.webhook.get_secret_value(), None, place("deliver", "webhook")))
        if mail := settings.mail:
            readers += [Reader("mail", address, None, place("deliver", "mail", "to")) for address in mail.to]
            for listing, own_groups in self._matched(groups):
                readers += [
                    Reader("mail", address, group, listing.place)
                    for group in own_groups
                    for address in listing.addresses
                ]
            served = {reader.group for reader in readers}
            if mail.recipients and (unserved := [group for group in groups if group not in served]):
                name = self._config.origin.public_name(mail.recipients)
                warnings.append(f"{name} has no address for {listed(unserved)}, so nobody is sent that report.")
        return Readership(tuple(readers), tuple(warnings))

    def _matched(self, groups: Collection[str]) -> list[tuple[Listing, list[str]]]:
        """A group that only earlier runs had is no slip: its data are missing, which must not stop the others."""
        known = list(groups)
        # At once, or a "Paris, Texas" that has left would be read as the two groups that remain.
        with suppress(SystemFaultError):  # Delivery reports a damaged journal, and does not cost the run.
            known += Journal(self._output).groups
        matches = match_groups(self._config, self._listings, known)
        earlier = self._earlier_groups()
        while None in matches and (more := next(earlier, None)) is not None:
            known += more
            matches = match_groups(self._config, self._listings, known)
        pairs = list(zip(self._listings, matches, strict=True))
        refuse_unknown(self._config, [listing for listing, own in pairs if own is None], known)
        return [(listing, own) for listing, own in pairs if own]

    def _earlier_groups(self) -> Iterator[list[str]]:
        for run in reversed(read_history(self._output).runs):
            by = run.record.names("by")
            if self._config.report.split_by in by:
                with suppress(UnreadableRunError):
                    table = read_table(run.of_response(run.record.all_responses[0]), GROUPS)
                    yield table[by_column(by.index(self._config.report.split_by))].drop_nulls().unique().to_list()
