"""The ways in which a channel fails to take a message. Each text completes "Not sent to ...: "."""


class SetbackError(Exception):
    """Its text holds no secret."""


class RefusedError(SetbackError):
    """This message will not be taken. Others may be."""


class DeferredError(SetbackError):
    """This message may be taken later. Others may be taken now."""


class UnreachableError(SetbackError):
    """The server is down or dropped the connection, and surely has not taken the message."""


class ThrottledError(SetbackError):
    """The server asks us to come back later, after `seconds` if it says when."""

    def __init__(self, text: str, seconds: float = 0) -> None:
        super().__init__(text)
        self.seconds = seconds


class UnusableError(SetbackError):
    """Nothing will be taken until somebody mends the settings or the server."""


class UnconfirmedError(SetbackError):
    """The server had the whole message and did not answer, so to try again might be to send it twice."""
