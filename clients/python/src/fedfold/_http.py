"""Sends requests, and repeats them through outages. Every call of the API is safe to repeat."""

from __future__ import annotations

import dataclasses
import http.client
import json
import logging
import os
import random
import re
import ssl
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from fedfold import _network
from fedfold._errors import FedfoldError

log = logging.getLogger("fedfold")

# Its own, so that a seeded training script neither loses its sequence nor shares its pauses with other sites.
_jitter = random.SystemRandom()
_SILENCE_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 30


def setting(given: str | None, variable: str) -> str:
    value = (given or os.environ.get(variable, "")).strip()
    if not value:
        raise FedfoldError(f"set {variable}, or pass the value as an argument")
    return value


def client_key(given: str | None) -> str:
    file = os.environ.get("FEDFOLD_CLIENT_KEY_FILE")
    if file and not given and not os.environ.get("FEDFOLD_CLIENT_KEY"):
        try:
            given = Path(file).read_text()
        except OSError as error:
            raise FedfoldError(f"FEDFOLD_CLIENT_KEY_FILE: {error}") from None
    return setting(given, "FEDFOLD_CLIENT_KEY")


def segment(name: str) -> str:
    return urllib.parse.quote(name, safe="")


def polls(longest: float) -> Iterator[None]:
    """Yields at once, and then after ever longer pauses."""
    pause = 0.02
    while True:
        yield
        time.sleep(pause)
        pause = min(longest, pause * 1.5)


@dataclasses.dataclass(frozen=True)
class Api:
    """One deployment, under one key. A request is given up once it has been failing for `patience` seconds."""

    url: str
    key: str = dataclasses.field(repr=False)
    patience: float
    opener: urllib.request.OpenerDirector = dataclasses.field(default_factory=_network.opener, repr=False)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(?i)https?://[^/\s]+(/\S*)?", self.url):
            raise FedfoldError(f"the URL must look like https://host or http://host:port, not {self.url!r}")
        if not re.fullmatch(r"[ -~]+", self.key):
            raise FedfoldError("the key must be printable ASCII")

    def call(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> dict[str, Any]:
        base = re.sub(r"(/api/v1)?/*$", "", self.url, count=1)
        data = json.dumps(body).encode() if body is not None else None
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        reply = _json(self.send(method, f"{base}/api/v1{path}", headers, lambda: data))
        if reply is None:
            raise FedfoldError(f"{base} did not answer with JSON; is it a fedfold deployment?")
        return reply

    def items(self, path: str, field: str) -> Iterator[dict[str, Any]]:
        cursor: str | None = ""
        while cursor is not None:
            page = self.call("GET", f"{path}?limit=500&next={segment(cursor)}")
            yield from page[field]
            cursor = page["next"]

    def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: Callable[[], bytes | Iterable[bytes] | None] = lambda: None,
        stop: threading.Event | None = None,
    ) -> bytes:
        failing_since = None
        ceiling = 0.1
        while True:
            try:
                request = urllib.request.Request(url, body(), dict(headers), method=method)
                with self.opener.open(request, timeout=_SILENCE_SECONDS) as response:
                    return bytes(response.read())
            except urllib.error.HTTPError as error:
                failure = _refusal(_network.describe(url), error)
                # Storage answers 409 to a PUT that raced another, and 400 to one that went quiet.
                to_storage = method == "PUT" and "Authorization" not in headers
                passing = error.code == 409 or "within the timeout period" in str(failure)
                if not (error.code >= 500 or error.code in (408, 429) or (to_storage and passing)):
                    raise failure from None
            except (OSError, http.client.HTTPException) as error:
                cause = error.reason if isinstance(error, urllib.error.URLError) else error
                failure = FedfoldError(f"cannot reach {_network.describe(url)}: {_network.explain(cause)}")
                if isinstance(cause, ssl.SSLCertVerificationError):
                    raise failure from None
            failing_since = failing_since or time.monotonic()
            left = failing_since + self.patience - time.monotonic()
            if left <= 0:
                raise failure
            log.warning("%s; trying again", failure)
            if (stop or threading.Event()).wait(min(left, _jitter.uniform(ceiling / 2, ceiling))):
                raise failure
            ceiling = min(_LONGEST_PAUSE_SECONDS, ceiling * 2)


def _json(body: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(body)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _refusal(host: str, error: urllib.error.HTTPError) -> FedfoldError:
    try:
        with error:
            body = error.read()
    except (OSError, http.client.HTTPException):
        body = b""
    from_s3 = re.search(r"<Message>([^<]{1,300})<", body.decode(errors="replace"))
    fallback = f"{host} answered {error.code}" + (f": {from_s3[1]}" if from_s3 else "")
    return FedfoldError((_json(body) or {}).get("detail", fallback), error.code)
