"""The HTTP client that reads inputs and posts to webhooks."""

import ssl

import requests

PASSING_FAULTS = (408, 429, 500, 502, 503, 504)


def web_session() -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = "fitsheet"
    session.trust_env = False  # It would send logins from ~/.netrc that the config never gave.
    authorities = ssl.get_default_verify_paths()  # The machine's, so that a company's own are trusted.
    session.verify = authorities.cafile or authorities.capath or True
    return session


def first_cause(error: BaseException) -> str:
    """The system's own words. The client's wrappers around them quote the whole address."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    is_system_error = isinstance(error, OSError) and not isinstance(error, requests.RequestException)
    return str(error) if is_system_error else "the server's answer is not HTTP"
