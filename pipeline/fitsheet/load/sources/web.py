"""Downloads the file at an `https://` address."""

from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from urllib.parse import unquote_to_bytes

import requests
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth
from urllib3.util import Retry

from fitsheet.config.addresses import Address, parse_address
from fitsheet.errors import DataError, SystemFaultError
from fitsheet.load.sources.files import File
from fitsheet.load.workplace import Workplace
from fitsheet.web_client import PASSING_FAULTS, first_cause, web_session

_TIMEOUT = 60
_PIECE = 1 << 20
# Waits 0, 1, 2 and 4 seconds, or as long as the server asks, up to two minutes. A bad certificate is not tried again.
RETRIES = Retry(
    total=4, other=0, status_forcelist=PASSING_FAULTS, backoff_factor=0.5, retry_after_max=120, raise_on_status=False
)


def web_file(text: str, work: Workplace, place: str) -> File:
    address = parse_address(text)
    assert address
    if address.has_unclear_login:
        raise DataError(
            f"{place}: it is unclear where the login ends; write any @ in the password or the path as %40, "
            "and any / in the password as %2F"
        )
    name, path = work.config.origin.public_name(text), work.new_path()
    try:
        with _session() as session, _get(session, address) as response:
            _require_whole_reply(response, f"{place}: {name}")
            with path.open("wb") as file:
                file.writelines(response.iter_content(_PIECE))
    except (requests.exceptions.ChunkedEncodingError, requests.exceptions.ContentDecodingError):
        raise SystemFaultError(f"{place}: the download of {name} broke off; try again") from None
    except requests.TooManyRedirects:
        raise DataError(f"{place}: {name} redirects in a circle; check the address and its login") from None
    except requests.exceptions.InvalidHeader:
        raise SystemFaultError(f"{place}: {name} answered with a malformed header; try again later") from None
    except ValueError:
        raise DataError(f"{place}: not a valid address; percent-encode any / ? # or @ in a password") from None
    except requests.RequestException as error:
        raise SystemFaultError(f"{place}: cannot fetch {name}: {first_cause(error)}") from None
    modified = parsedate_tz(response.headers.get("Last-Modified"))
    return File(path, name, mktime_tz(modified) if modified else None)


def _session() -> requests.Session:
    session = web_session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=RETRIES))
    return session


def _get(session: requests.Session, address: Address) -> requests.Response:
    """The login follows a redirect only within its host."""
    url = f"{address.scheme}://{address.host}{address.path}{address.parameters}"
    login = HTTPBasicAuth(unquote_to_bytes(address.user), unquote_to_bytes(address.password)) if address.user else None
    proxies = requests.utils.get_environ_proxies(url)
    return session.get(url, auth=login, proxies=proxies, timeout=_TIMEOUT, stream=True)


def _require_whole_reply(response: requests.Response, subject: str) -> None:
    answer = f"{subject} answered {response.status_code} {response.reason}"
    if response.status_code in PASSING_FAULTS or response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise SystemFaultError(f"{answer}; try again later")
    if response.status_code == HTTPStatus.PARTIAL_CONTENT or "next" in response.links:
        raise DataError(f"{subject} gave only one page of its reply; ask for all rows at once, or export them")
    if response.status_code not in (HTTPStatus.OK, HTTPStatus.NON_AUTHORITATIVE_INFORMATION):
        raise DataError(f"{answer}; check the address and its login")
