"""Delivery, from the config to the inbox."""

import email
import json
import re
from datetime import date

import polars as pl
import pytest

import fitsheet
from fitsheet.publish.folder import hold
from mailing import body
from reports import all_text
from serving import PASSWORD, serving

ANALYST, EAST, NORTH, WEST = EVERYONE = [f"{name}@example.com" for name in ("analyst", "ed", "nan", "wes")]
MANAGERS = f"store,email\nEast,{EAST}\nNorth,{NORTH}\nWest,{WEST}\n"


@pytest.fixture
def configure(job, inbox, stores):
    """Writes the config, and gives a function that runs a command on it."""

    def write(frame=stores, managers=MANAGERS, formats=(), deliver=None, login="", **settings):
        (job.folder / "managers.csv").write_text(managers)
        deliver = {"mail": inbox.settings(login, to=ANALYST, recipients="managers.csv")} | (deliver or {})
        report = {"split_by": "store", "formats": formats, "sections": "summary"}
        path = job.config_file(frame, report=report, deliver=deliver, execution={"workers": 1}, **settings)

        def command(name, *arguments, status=0):
            result = job.command(name, path, "--output", job.output, *arguments)
            assert result.exit_code == status, result.output
            return result.output

        return command

    return write


@pytest.mark.parametrize("audience", ["analyst", "manager"])
def test_each_reader_gets_their_own_report_and_nothing_of_another(job, inbox, stores, configure, audience):
    names = {"East": "A b", "North": "A_b", "West": "Zebulon"}  # The first two compete for a file name.
    frame = stores.with_columns(pl.col("store").replace(names))
    managers = f"store,email\nA b,{EAST}\nA_b,{NORTH}\n"
    command = configure(frame, managers, "pdf", fail_on="extrapolation", predict={"at": {"spend": 900}})
    output = command("run", "--set", f"report.audience={audience}", status=3)
    assert "no address for Zebulon" in output and inbox.readers == [ANALYST, EAST, NORTH]
    for address, own, other in ((EAST, "A b", "A_b"), (NORTH, "A_b", "A b")):
        (mail,) = inbox.to(address)
        (job.folder / "got.pdf").write_bytes(next(mail.iter_attachments()).get_content())
        for text in (all_text(job.folder / "got.pdf"), mail["Subject"] + body(mail)):
            assert own in text and other not in text and "Zebulon" not in text and "3 predictions" not in text
    (whole,) = inbox.to(ANALYST)
    assert next(whole.iter_attachments()).get_content() == (job.output / "latest" / "report.pdf").read_bytes()
    assert "Needs attention: extrapolation (3 predictions)" in body(whole)


def test_a_failure_exits_5_leaks_nothing_and_is_made_good(job, inbox, configure, monkeypatch, no_proxy_or_cloud_login):
    answers = [(403, b"", {}), (200, b"", {})]
    with serving(lambda request: answers.pop(0)) as (host, requests):
        monkeypatch.setenv("CHAT", f"http://{host}/hook-{PASSWORD}")
        command = configure(deliver={"webhook": "${CHAT}"}, login=f"reports:{PASSWORD}@")
        events = [json.loads(line) for line in command("run", "--log-format", "json", status=5).splitlines()]
        assert {"published", "undelivered"} <= {event["event"] for event in events}
        sealed = {path: path.read_bytes() for path in (job.output / "latest").iterdir()}
        said = repr(events) + command("send", "--dry-run")
        drafts = sorted((job.output / "dry-run").iterdir())
        assert [path.suffix for path in drafts] == [".json", ".eml", ".eml", ".eml", ".eml"]
        assert email.message_from_bytes(drafts[2].read_bytes())["To"] == EAST and len(requests) == 1
        written = {path: path.read_bytes() for path in job.output.rglob("*") if path.is_file()}
        assert PASSWORD not in said and "@example.com" not in said
        assert [path for path, content in written.items() if PASSWORD.encode() in content] == []
        assert sorted(path for path, content in written.items() if b"@example.com" in content) == drafts[1:]
        command = configure(deliver={"webhook": "${CHAT}"})
        with hold(job.output):
            command("send", status=4)
        assert "Sent 5 messages." in command("send") and "Sent 0 messages; 5 already sent." in command("send")
    assert inbox.readers == EVERYONE
    assert sealed == {path: path.read_bytes() for path in (job.output / "latest").iterdir()}


def test_a_rerun_sends_only_what_was_corrected(inbox, stores, edited, configure):
    configure(history={"keep": 1})("run")
    assert "4 the same as their readers last had" in configure(stores.reverse(), history={"keep": 1})("run")
    assert inbox.readers == EVERYONE
    configure(edited(stores, "West", date(2024, 12, 1), sales=150.0), history={"keep": 1})("run")
    assert inbox.readers == sorted([*EVERYONE, ANALYST, WEST])
    command = configure()
    assert "Sent 2 messages" in command("send", "--unchanged") and "Sent 0" in command("send", "--unchanged")
    assert inbox.readers == sorted(EVERYONE * 2)


def test_two_groups_that_trade_their_rows_change_the_whole_report(inbox, stores, configure):
    configure()("run")
    inbox.mails.clear()
    configure(stores.with_columns(pl.col("store").replace({"East": "West", "West": "East"})))("run")
    assert inbox.readers == [ANALYST, EAST, WEST]


def test_a_name_with_a_comma_that_leaves_the_data_is_not_read_as_two_others(inbox, stores, configure):
    managers = f'store,email\n"East, West",{NORTH}\n'
    configure(stores.with_columns(pl.col("store").replace({"North": "East, West"})), managers)("run")
    configure(stores.remove(store="North"), managers)("run")
    _, notice = inbox.to(NORTH)
    assert "no report for East, West" in body(notice)


def test_summaries_are_stored_only_for_delivery_which_can_wait(job, inbox, configure):
    command = configure()
    command("run", "--set", "deliver=null", "--set", "report.formats=xlsx")
    assert not (job.output / "latest" / "summaries.json").exists()
    assert "--no-send" in command("send", "--dry-run", status=2)
    command("run", "--no-send")
    assert "wrote 4 messages" in command("send", "--dry-run") and not inbox.mails


@pytest.mark.parametrize("rows_gone", [pl.col("month") == date(2024, 12, 1), True])
def test_only_those_with_news_hear_and_missing_data_are_news(inbox, stores, configure, rows_gone):
    settings = {"deliver": {"when": "news"}, "history": {"keep": 1}}
    configure(stores.filter(pl.col("month") < date(2024, 12, 1)), **settings)("run")
    assert inbox.readers == EVERYONE
    inbox.mails.clear()
    command = configure(stores.remove((pl.col("store") == "West") & rows_gone), **settings)
    command("run")
    assert inbox.readers == [ANALYST, WEST]
    (mail,) = inbox.to(WEST)
    assert re.match("No usable data for Dec 2024|There is no report for West", body(mail))
    assert re.fullmatch(r"[^(]*: West[^(]* \(figures missing\)", mail["Subject"])
    assert "Sent 0 messages" in command("send")


def test_a_rerun_tells_the_news_of_a_run_that_sent_nothing(job, inbox, stores, configure):
    configure(deliver={"when": "news"})("run")
    inbox.mails.clear()
    command = configure(stores.remove(store="West"), deliver={"when": "news"})
    fitsheet.analyse(fitsheet.read_config(job.folder / "job.yaml")).write(job.output)
    command("run")
    assert inbox.readers == [ANALYST, WEST]
    assert "West" in body(inbox.to(ANALYST)[0])


@pytest.mark.parametrize("name", ["run", "check"])
@pytest.mark.parametrize(
    ("row", "complaint"), [("Eats,ed@example.com", "'Eats'; did you mean 'East'?"), ("East,ed@", "not a mail address")]
)
def test_the_recipients_are_checked_before_the_run(job, inbox, configure, name, row, complaint):
    output = configure(managers=MANAGERS + row)(name, status=2)
    assert "managers.csv, line 5" in output and complaint in output
    assert not inbox.mails and not (job.output / "latest").exists()


def test_nothing_is_sent_by_check_analyse_a_backfill_or_a_failed_run(job, inbox, configure):
    command = configure()
    assert "1 of the whole report, 3 of split reports" in command("check")
    assert "no run" in command("send", status=2)
    assert fitsheet.analyse(fitsheet.read_config(job.folder / "job.yaml")).write(job.output).delivery is None
    command("run", "--as-of", "2023-06-30")
    command("run", "--set", "guards.max_age_days=1", status=2)
    assert not inbox.mails
    command("send")
    assert inbox.readers == EVERYONE
    with (job.output / "latest" / "summaries.json").open("r+") as file:
        file.write(" ")
    assert "not as fitsheet wrote it" in command("send", status=2)


def test_an_unconfirmed_mail_is_sent_again_only_when_asked_and_as_the_same_mail(inbox, configure):
    inbox.script = lambda command, address, server: (command, address) == ("KEPT", EAST) and server.transport.abort()
    command = configure()
    assert "--unconfirmed" in command("run", status=5)
    inbox.script = None
    command("send", "--unconfirmed")
    assert inbox.readers == sorted([*EVERYONE, EAST])
    assert len({mail["Message-ID"] for mail in inbox.to(EAST)}) == 1
