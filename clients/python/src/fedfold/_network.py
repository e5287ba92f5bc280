"""The way out of a site, as its environment describes it: a proxy, a private authority and a certificate."""

from __future__ import annotations

import os
import re
import ssl
import urllib.parse
import urllib.request
from typing import Any

from fedfold._errors import FedfoldError

# Plain HTTP to this machine never takes a proxy, which would reach another.
_PLAIN_LOOPBACK = re.compile(r"(?i)http://(localhost|127\.[\d.]+|\[::1\])([:/]|$)")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the key along to wherever a redirect points."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class _Proxies(urllib.request.ProxyHandler):
    def proxy_open(self, req: urllib.request.Request, proxy: str, type: str) -> Any:
        return None if _PLAIN_LOOPBACK.match(req.full_url) else super().proxy_open(req, proxy, type)


def opener() -> urllib.request.OpenerDirector:
    return urllib.request.build_opener(_NoRedirects, _Proxies, urllib.request.HTTPSHandler(context=_tls()))


def _tls() -> ssl.SSLContext:
    """A private authority joins the public ones, since the storage's certificate is often public."""
    context = ssl.create_default_context()
    authority, certificate, key = (
        os.environ.get(f"FEDFOLD_{name}_FILE", "").strip() or None for name in ("CA", "CERT", "CERT_KEY")
    )
    if key and not certificate:
        raise FedfoldError("FEDFOLD_CERT_KEY_FILE needs FEDFOLD_CERT_FILE")
    try:
        if authority:
            context.load_verify_locations(authority)
    except OSError as error:
        raise FedfoldError(f"FEDFOLD_CA_FILE: {authority} cannot be used: {error}") from None
    try:
        if certificate:
            # An empty password, or OpenSSL would wait for one on the terminal.
            context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise FedfoldError(f"FEDFOLD_CERT_FILE: {certificate} or its key cannot be used: {error}") from None
    return context


def describe(url: str) -> str:
    """Names only the hosts, since the rest of a signed URL is a secret, as a proxy's password is."""
    parts = urllib.parse.urlsplit(url)
    proxy = urllib.request.getproxies().get(parts.scheme)
    if not proxy or _PLAIN_LOOPBACK.match(url) or urllib.request.proxy_bypass(parts.netloc):
        return parts.netloc
    return f"{parts.netloc} through the proxy {re.sub(r'^.*(@|://)', '', proxy).rstrip('/')}"


def explain(cause: object) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted; name its authority in FEDFOLD_CA_FILE ({cause.verify_message})"
    if isinstance(cause, ssl.SSLError) and re.search("ALERT_(BAD_)?CERTIFICATE", str(cause)):
        return f"it wants a client certificate that it trusts; see FEDFOLD_CERT_FILE ({cause.reason})"
    return str(cause)
