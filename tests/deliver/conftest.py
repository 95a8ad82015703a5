"""A made-up run, so that the channels are tried without the cost of fitting one."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from fitsheet.config.delivery import Deliver
from fitsheet.deliver.journal import Journal
from fitsheet.deliver.owed import Issue, Reader, accounts
from fitsheet.deliver.rounds import deliver
from fitsheet.deliver.synopses import Synopses, Synopsis


@dataclass
class Office:
    output: Path
    issue: Issue = None
    kept: list = field(default_factory=list)

    def publish(self, day=0, title="Sales", lines=("Sales rose.",), pdf=b"%PDF", news=(), fingerprint=None):
        created = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day)
        (self.output / "report.pdf").write_bytes(pdf)
        told = {"title": title, "lines": lines, "fingerprint": fingerprint or str(day)}
        whole = Synopsis(group=None, stem="report", news=news, has_news=bool(news), **told)
        synopses = Synopses(heading="Sales", split_by=None, period=str(day), whole=whole, splits={})
        self.issue = Issue(f"run{day}", created, self.output, {"report.pdf": len(pdf)}, synopses)
        self.kept.append(self.issue.run_id)

    def send(self, **settings):
        settings, journal = Deliver.model_validate(settings), Journal(self.output)
        readers = [Reader("mail", one, None, "deliver.mail.to") for one in (settings.mail.to if settings.mail else ())]
        if settings.webhook:
            readers.append(Reader("webhook", settings.webhook.get_secret_value(), None, "deliver.webhook"))
        due = list(accounts(self.issue, readers, journal, only_news=settings.when == "news"))
        return deliver(settings, due, journal, self.kept, lambda done, total: None)


@pytest.fixture
def office(tmp_path, waits, no_proxy_or_cloud_login):
    office = Office(tmp_path)
    office.publish()
    return office
