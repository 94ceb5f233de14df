"""The replies that the two API judges give when a request fails."""

from harness.core.engine.judge import Reply
from harness.core.text.safe import excerpt

SETUP_ERRORS = (ImportError, OSError, ValueError)
"""What an SDK raises, before it sends anything, for a proxy, a certificate file or a header that it can't use."""
_BAD_HEADER = "the key or a header holds a line break, or another character that can't be sent. Set it again."


def refused(status: int, said: str, fix: str | None) -> Reply:
    """The API answered with an error. One that has a fix is permanent."""
    cause = f"the API answered {status}: {excerpt(said, 300).rstrip('.')}"
    return Reply(error=f"{cause}. {fix}" if fix else cause, permanent=bool(fix))


def unreachable(error: Exception) -> Reply:
    import httpx2

    if isinstance(error.__cause__, httpx2.LocalProtocolError):  # it quotes the header in a form that is not masked
        return Reply(error=_BAD_HEADER, permanent=True)
    return Reply(error=f"the API can't be reached: {error.__cause__ or error}")


def badly_set_up(error: Exception) -> Reply:
    if isinstance(error, UnicodeEncodeError):
        return Reply(error=_BAD_HEADER, permanent=True)
    fix = "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
    return Reply(error=f"the request can't be made: {str(error).rstrip('.')}. {fix}", permanent=True)
