"""Posts to a server of our own, and the payloads for chat services, which are only built."""

import json

import pytest

from fitsheet.deliver.owed import Message, Reader
from fitsheet.deliver.webhook import WebhookChannel
from serving import free_port, serving

KEY = "T0/B0/open-sesame"
LABEL = "<!channel> & *A* [b](https://example.com) @all {{DATE(2017-02-14T06:00:00Z)}}"
SLACK = "https://hooks.slack.com/services/T0/B0/key"
TEAMS = "https://default1.ab.environment.api.powerplatform.com:443/powerautomate/automations/direct/workflows/1?sig=k"


def accept(request):
    return 200, b"ok", {}


def drafted(office, url):
    return WebhookChannel().draft(Message(Reader("webhook", url, None, ""), office.issue, ()))[1]


def test_it_is_posted_once_over_tls(office, certify):
    office.publish(title=LABEL)
    with serving(accept, certify()) as (host, requests):
        assert [office.send(webhook=f"https://{host}/{KEY}").sent for _ in range(2)] == [1, 0]
    (request,) = requests
    posted = json.loads(request.body)
    assert (request.path, request.headers["Content-Type"]) == (f"/{KEY}", "application/json")
    assert (posted["title"], posted["lines"]) == (LABEL, ["Sales rose."])
    assert [mark for mark in ("<!", "](", "@all") if mark in posted["text"]] == []


def test_it_waits_as_long_as_it_is_asked(office, waits):
    answers = [(429, b"", {"Retry-After": "90"}), (503, b"", {}), (202, b"", {})]
    with serving(lambda request: answers.pop(0)) as (host, _):
        assert office.send(webhook=f"http://{host}/{KEY}").sent == 1
    assert waits == [90, 1]


@pytest.mark.parametrize(
    ("status", "headers"), [(307, {"Location": f"/elsewhere/{KEY}"}), (404, {}), (429, {"Retry-After": "3600"})]
)
def test_a_refusal_or_a_redirect_ends_it_and_quotes_no_key(office, status, headers):
    with serving(lambda request: (status, request.path.encode(), headers)) as (host, requests):
        receipt = office.send(webhook=f"http://{host}/{KEY}")
    assert (receipt.exit_status, len(requests)) == (5, 1)
    assert str(status) in receipt.failures[0]
    assert "sesame" not in repr(receipt) + (office.output / "deliveries.jsonl").read_text()


def test_a_server_that_is_down_or_not_trusted_is_still_owed(office, certify):
    down = office.send(webhook=f"http://127.0.0.1:{free_port()}/{KEY}")
    with serving(accept, certify(name="other.example.com")) as (host, requests):
        untrusted = office.send(webhook=f"https://{host}/{KEY}")
    assert "refused" in down.failures[0] and "not trusted" in untrusted.failures[0] and not requests
    for receipt in (down, untrusted):
        assert "still owed" in receipt.failures[1]
        assert "sesame" not in repr(receipt) and "127.0.0.1" not in repr(receipt)


def test_a_post_that_got_no_answer_is_not_repeated(office):
    def hang_up(request):
        raise ConnectionResetError

    with serving(hang_up) as (host, requests):
        receipts = [office.send(webhook=f"http://{host}/{KEY}") for _ in range(2)]
    assert receipts[0].failures[0].startswith("Perhaps not sent to the webhook") and len(requests) == 1
    assert "it took the message, and did not answer" in receipts[0].failures[0]


def test_slack_gets_plain_text_with_its_control_characters_escaped(office):
    office.publish(title=LABEL, lines=["&" * 5000] * 100)
    posted = json.loads(drafted(office, SLACK))
    texts = [block["text"] for block in posted["blocks"]]
    assert texts[0]["text"] == posted["text"] == "&lt;!channel&gt; &amp;" + LABEL.removeprefix("<!channel> &")
    assert {text["type"] for text in texts} == {"plain_text"} and posted["mrkdwn"] is False
    assert len(texts) <= 50 and all(0 < len(text["text"]) <= 3000 for text in texts)


@pytest.mark.parametrize("filler", ['"', "😀"])
def test_teams_gets_a_card_that_reads_no_markdown_within_its_size(office, filler):
    office.publish(title=LABEL, lines=[filler * 300] * 100)
    content = drafted(office, TEAMS)
    (attachment,) = json.loads(content)["attachments"]
    blocks = attachment["content"]["body"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert {block["type"] for block in blocks} == {"RichTextBlock"} and len(content) < 28_000
    title = blocks[0]["inlines"][0]["text"]
    assert "{{" not in title and title.replace("\u2060", "") == LABEL
