"""From libcurl's errors to an outcome and a cause that a user can act on."""

import re

import pycurl

from tamis.outcomes import Outcome

PROXY_LOGIN = "the proxy wants a user and password, or refuses those given (HTTP 407)"

_OUTCOMES = {
    pycurl.E_OPERATION_TIMEDOUT: Outcome.TIMEOUT,
    pycurl.E_COULDNT_RESOLVE_HOST: Outcome.NO_SUCH_HOST,
    pycurl.E_COULDNT_RESOLVE_PROXY: Outcome.NO_CONNECTION,
    pycurl.E_COULDNT_CONNECT: Outcome.NO_CONNECTION,
    pycurl.E_SSL_CONNECT_ERROR: Outcome.NO_CONNECTION,
    pycurl.E_PEER_FAILED_VERIFICATION: Outcome.BAD_CERTIFICATE,
    pycurl.E_SSL_CACERT_BADFILE: Outcome.BAD_CERTIFICATE,
    pycurl.E_URL_MALFORMAT: Outcome.UNREADABLE,
    97: Outcome.NO_CONNECTION,  # CURLE_PROXY: a SOCKS proxy refused.
    100: Outcome.HEADERS_TOO_LARGE,  # CURLE_TOO_LARGE, which pycurl does not name.
}
# OpenSSL's reasons. Each shows a server that does speak TLS, so http is no answer to it.
_TLS_CAUSES = {
    "local issuer|verify the first": (
        "the server leaves out an intermediate certificate, or its authority is unknown here;"
        " SSL_CERT_FILE can name a file of certificates that holds the missing one"
    ),
    "self.signed certificate in": "the certificate's authority is not trusted here",
    "self.signed": "the certificate is self-signed",
    "has expired": "the certificate has expired",
    "not yet valid": "the certificate is not valid yet, by this machine's clock",
    "subject name": "the certificate is for another host name",
    "unsupported protocol|protocol version": "the server speaks only old TLS, before version 1.2",
    "legacy|too small|too weak|wrong signature type": "the server's TLS is too old to be safe",
    "handshake failure|insufficient security": (
        "the server agrees to no TLS cipher: its TLS is old, or is not set up for this name"
    ),
}


def explain(code: int, message: str, proxy: str, tunnel_status: int) -> tuple[Outcome, str]:
    """`tunnel_status` is the proxy's answer to CONNECT, or 0 if there was none."""
    if tunnel_status >= 300:
        refusal = f"the proxy answered CONNECT with HTTP {tunnel_status}"
        return Outcome.NO_CONNECTION, PROXY_LOGIN if tunnel_status == 407 else refusal
    outcome = _OUTCOMES.get(code, Outcome.CUT_SHORT)
    if code not in (pycurl.E_SSL_CONNECT_ERROR, pycurl.E_PEER_FAILED_VERIFICATION):
        return outcome, message
    where = "at the proxy, " if proxy.startswith("https:") and not tunnel_status else ""
    for reason, cause in _TLS_CAUSES.items():
        if re.search(reason, message):
            return Outcome.BAD_CERTIFICATE, where + cause
    return outcome, where + message
