"""What is owed, from run to run and after a kill."""

import pytest

from fitsheet.deliver.journal import Journal
from fitsheet.errors import SystemFaultError
from mailing import body

ANN, BOB, CY = TEAM = ["ann@example.com", "bob@example.com", "cy@example.com"]
NEWS = {"lines": ("No data arrived for March.", "Sales rose."), "news": ("No data arrived for March.",)}


def refuse_bob(command, address, server):
    return address == BOB and "550 No such user"


@pytest.mark.parametrize(("state", "is_in_doubt"), [("sending", False), ("sent", True)])
def test_a_kill_on_either_side_of_the_last_step_repeats_nothing(office, inbox, monkeypatch, state, is_in_doubt):
    add = Journal.add

    def die_at_the_second(journal, entries):
        entries = list(entries)
        if entries[0].state == state and len(inbox.mails) == 1 + is_in_doubt:
            with (office.output / "deliveries.jsonl").open("a") as file:
                file.write('{"time": "2026-')
            raise KeyboardInterrupt
        add(journal, entries)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Journal, "add", die_at_the_second)
        office.send(mail=inbox.settings(to=TEAM))
    receipt = office.send(mail=inbox.settings(to=TEAM))
    assert inbox.readers == TEAM
    assert [f"Perhaps not sent to {BOB}" in failure for failure in receipt.failures] == ([True] if is_in_doubt else [])
    assert office.send(mail=inbox.settings(to=TEAM)).exit_status == 0


def test_a_rerun_reaches_only_those_who_lack_the_report_and_with_its_news(office, inbox):
    settings = {"mail": inbox.settings(to=TEAM), "when": "news"}
    inbox.script = refuse_bob
    office.publish(1, fingerprint="March", **NEWS)
    office.send(**settings)
    office.publish(1.1, fingerprint="March")
    office.send(**settings)
    inbox.script = None
    office.publish(1.2, fingerprint="March")
    office.send(**settings)
    assert inbox.readers == TEAM
    text = body(inbox.to(BOB)[0])
    assert (text.count("No data arrived"), text.count("Sales rose")) == (1, 1)


@pytest.mark.parametrize(
    ("when", "day", "fingerprint", "sent"),
    [("always", 1.5, "March", 0), ("always", 1.5, "corrected", 1), ("always", 2, "March", 1), ("news", 9, "March", 0)],
)
def test_the_same_report_is_sent_again_only_by_a_later_schedule(office, inbox, when, day, fingerprint, sent):
    office.publish(1, fingerprint="March", **NEWS)
    office.send(mail=inbox.settings(to=ANN), when=when)
    office.publish(day, fingerprint=fingerprint, **NEWS)
    assert office.send(mail=inbox.settings(to=ANN), when=when).sent == sent


def test_the_next_run_replaces_what_is_owed_and_repeats_its_news_once(office, inbox):
    settings = {"mail": inbox.settings(to=TEAM), "when": "news"}
    inbox.script = refuse_bob
    office.publish(1, **NEWS)
    office.send(**settings)
    office.kept.clear()
    inbox.script = None
    office.publish(32, lines=("Sales fell.",))
    receipt = office.send(**settings)
    assert receipt.summary == ("Sent 1 message; 2 held back for lack of news.",)
    assert "run1 still owed 1 message" in receipt.warnings[0]
    assert body(inbox.to(BOB)[0]).strip().split("\r\n\r\n") == [
        "Sales fell.",
        "The report of 2 March 2026 may not have reached you. It said:",
        "No data arrived for March.",
        "The report is attached.",
    ]
    office.publish(63)
    assert office.send(**settings).sent == 0


def test_a_reader_long_out_of_reach_gets_only_the_latest_news_that_they_missed(office, inbox):
    inbox.script = refuse_bob
    for day in range(1, 6):
        news = (f"Store {day} closed.",)
        office.publish(day, lines=news, news=news)
        office.send(mail=inbox.settings(to=BOB))
    inbox.script = None
    office.publish(6)
    office.send(mail=inbox.settings(to=BOB))
    told = [line for line in body(inbox.to(BOB)[0]).splitlines() if line.startswith("Store")]
    assert told == ["Store 5 closed.", "Store 4 closed.", "Store 3 closed."]


def test_the_journal_is_pruned_with_the_runs_and_holds_no_address(office, inbox):
    for day in range(6):
        office.kept.clear()
        office.publish(day)
        office.send(mail=inbox.settings(to=ANN))
    text = (office.output / "deliveries.jsonl").read_text()
    assert "run3" not in text and "run5" in text and "ann" not in text


def test_a_damaged_journal_sends_nothing(office, inbox):
    (office.output / "deliveries.jsonl").write_text("not an entry\n")
    with pytest.raises(SystemFaultError, match="line 1, is damaged"):
        office.send(mail=inbox.settings(to=ANN))
    assert not inbox.mails
