"""What it means when a server cannot be reached or refuses a request, and what to do about it."""

import re
import ssl
from collections.abc import Sequence

from backscore.ardana.answers import printable
from backscore.ardana.faults import CaseFault, Fault, QuestionFault, ServerFault, SetupFault, UnclearFault
from backscore.ardana.names import Listed

_KEY_ADVICE = "Set ARDANA_API_KEY to the server's key."
_BY_STATUS: dict[int, tuple[type[Fault], str]] = {
    401: (SetupFault, f"The server refuses the API key. {_KEY_ADVICE}"),
    403: (SetupFault, f"The server wants an API key. {_KEY_ADVICE}"),
    413: (CaseFault, "The text is too long for the model. Set `max_chars` on the question to cut it."),
    422: (QuestionFault, "The server rejects the question. Mend it in the settings and run `backscore apply`."),
    429: (ServerFault, "The server is busy."),
    503: (ServerFault, "The server is busy."),
}


def refused(status: int, body: bytes) -> Fault:
    kind, meaning = _BY_STATUS.get(status, (UnclearFault, "The server could not answer."))
    detail = f": {printable(body.decode(errors='replace'))}" if body else ""
    return kind(f"{meaning} (HTTP {status}{detail})")


def unknown_model(name: str, listing: Sequence[Listed]) -> Fault:
    if pulled := printable(", ".join(entry.name for entry in listing if entry.pulled)):
        advice = f"It has {pulled}. Name one of those, or run `ardana pull {name}` on its machine."
        return SetupFault(f"The server does not know the model {name}. {advice} (HTTP 404)")
    advice = f"Check `servers` in the settings, or run `ardana pull {name}` on its machine."
    return SetupFault(f"The server does not know the model or the path. {advice} (HTTP 404)")


def redirected(status: int, location: str) -> Fault:
    """A redirect is never followed: it would send tickets and the key to an address that nobody chose."""
    # A log-in page's address may hold a token, and a proxy's a password.
    address = printable(re.sub(r"[?#].*|(?<=//)[^/]*@", "", location)).removesuffix("/v1/systemone")
    return SetupFault(
        f"The server redirects to {address or 'another address'}, and tickets go only to the listed servers. "
        f"If Ardana is there, put that address in `servers` in the settings. (HTTP {status})"
    )


def not_connected(cause: OSError) -> Fault:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return SetupFault(
            f"The server's certificate is not trusted ({printable(cause.verify_message).rstrip('.')}). If your company "
            "issued it, add the company's certificate authority to this machine's trust store, or name its file in "
            "SSL_CERT_FILE. The host in `servers` must be one that the certificate names."
        )
    if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
        return SetupFault(
            f"No secure connection could be made ({cause.reason}). Ardana itself speaks only plain HTTP: unless a "
            "proxy is in front of it, write http:// in `servers` in the settings."
        )
    return ServerFault(
        f"Cannot connect ({printable(str(cause))}). "
        "Start Ardana with `ardana serve`, or correct `servers` in the settings."
    )
