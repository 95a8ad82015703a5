"""Posts to a webhook. Its address is its key, so no part of it is ever quoted."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from http.client import responses
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import InvalidHeader, MaxRetryError
from urllib3.util import Retry

from fitsheet.config.delivery import is_loopback
from fitsheet.config.origin import HIDDEN
from fitsheet.deliver.chat import payload
from fitsheet.deliver.owed import Message
from fitsheet.deliver.setbacks import (
    RefusedError,
    SetbackError,
    ThrottledError,
    UnconfirmedError,
    UnreachableError,
    UnusableError,
)
from fitsheet.web_client import PASSING_FAULTS, first_cause, web_session

_TIMEOUT = 60


class WebhookChannel:
    def send(self, message: Message, commit: Callable[[], None]) -> None:
        url = message.reader.address
        host = urlsplit(url).hostname or ""
        # By which a receiver of your own can drop a repeat.
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": f"{message.issue.run_id}.{message.reader.key}",
        }
        proxies = {} if is_loopback(host) else requests.utils.get_environ_proxies(url)
        _, body = self.draft(message)
        commit()
        try:
            with (
                web_session() as session,
                session.post(
                    url, body, headers=headers, proxies=proxies, timeout=_TIMEOUT, allow_redirects=False, stream=True
                ) as response,
            ):
                _require_success(response)
        except OSError as error:
            raise _setback(error, host) from None
        except ValueError:
            raise UnusableError("its address, or the one that it redirects to, is not valid") from None

    def draft(self, message: Message) -> tuple[str, bytes]:
        return "json", json.dumps(payload(message), ensure_ascii=False).encode()

    def close(self) -> None:
        """Each post has its own connection."""


def _setback(error: OSError, host: str) -> SetbackError:
    cause = re.sub(re.escape(host), HIDDEN, first_cause(error), flags=re.IGNORECASE)
    if isinstance(error, requests.exceptions.SSLError) and "CERTIFICATE" in cause:
        return UnusableError(
            f"its certificate is not trusted ({cause}); for an authority of your own, set SSL_CERT_FILE"
        )
    if isinstance(error, ValueError):
        return UnusableError("its address is not valid")
    # urllib3 wraps what goes wrong while it connects, and passes on what goes wrong once it has.
    if error.args and isinstance(error.args[0], MaxRetryError):
        return UnreachableError(f"it cannot be reached ({cause})")
    return UnconfirmedError(f"it took the message, and did not answer ({cause})")


def _require_success(response: requests.Response) -> None:
    """The server's own words are left out, as they may quote the address."""
    status = response.status_code
    answer = f"it answered {status} {responses.get(status, '')}".strip()
    if status // 100 == 2:
        return
    if status // 100 == 3:
        raise RefusedError(f"{answer}, and a redirect is not followed; give the final address")
    if status == requests.codes.gateway_timeout:
        raise UnconfirmedError(answer)
    if status not in PASSING_FAULTS:
        raise RefusedError(f"{answer}; check that the webhook still exists")
    if status != requests.codes.too_many_requests and "Retry-After" not in response.headers:
        raise UnreachableError(answer)
    seconds = 0.0
    with suppress(InvalidHeader):
        seconds = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    raise ThrottledError(answer, seconds)
