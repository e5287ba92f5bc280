from __future__ import annotations

import contextlib
import os
import urllib.parse
from collections.abc import Iterator

from fedfold._errors import FedfoldError
from fedfold._http import Api, client_key, setting

_PATIENCE = 3.0


def doctor(url: str | None = None, key: str | None = None) -> None:
    """Tries a real upload and download, and prints each step. Raises at the first that fails, with its host."""
    api = Api(setting(url, "FEDFOLD_URL"), client_key(key), _PATIENCE)
    with _step(f"the API at {api.url}"):
        probe = api.call("POST", "/probe", {})
    part = probe["parts"][0]
    storage = urllib.parse.urlsplit(probe["url"]).netloc
    sent = os.urandom(part["length"])
    with _step(f"an upload of {len(sent)} bytes to {storage}"):
        api.send("PUT", part["url"], {"Content-Type": "application/octet-stream", **part["headers"]}, lambda: sent)
    with _step(f"a download by range from {storage}"):
        if api.send("GET", probe["url"], {"Range": f"bytes=1-{len(sent) - 1}"}) != sent[1:]:
            raise FedfoldError("something on the way changes the bytes, or drops the Range header")
    api.call("DELETE", "/probe")


@contextlib.contextmanager
def _step(what: str) -> Iterator[None]:
    try:
        yield
    except FedfoldError as error:
        raise FedfoldError(f"{what} failed: {error}", error.status) from None
    print(f"ok: {what}")
