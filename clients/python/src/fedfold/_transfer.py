"""Moves files by signed URLs: in parallel, through disk, and on from where an earlier try stopped."""

from __future__ import annotations

import dataclasses
import hashlib
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from fedfold._errors import FedfoldError
from fedfold._http import Api
from fedfold._progress import Progress

_RANGE_BYTES = 8 << 20
_MAX_FRUITLESS_TRIES = 3

# Storage answers 403 when a URL has expired, and 400 when the credentials that signed it have.
_MAY_HAVE_EXPIRED = (400, 403)

_Part = TypeVar("_Part")


def digest(path: Path) -> dict[str, int]:
    size, crc = path.stat().st_size, 0
    for block in _blocks(path, 0, size):
        crc = zlib.crc32(block, crc)
    return {"size": size, "crc32": crc}


def sha256(path: Path) -> str:
    state = hashlib.sha256()
    for block in _blocks(path, 0, path.stat().st_size):
        state.update(block)
    return state.hexdigest()


def _blocks(path: Path, offset: int, length: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(offset)
        while length > 0 and (block := file.read(min(length, 1 << 20))):
            length -= len(block)
            yield block


@dataclasses.dataclass(frozen=True)
class Transfers:
    api: Api
    threads: int
    progress: bool | None

    def upload(self, route: str, path: Path, file: dict[str, int]) -> None:
        """The route lists only the parts that are missing, so asking it again both resumes and renews."""

        def put(part: dict[str, Any], stop: threading.Event) -> None:
            headers = {**part["headers"], "Content-Length": str(part["length"])}
            headers.setdefault("Content-Type", "application/octet-stream")
            try:
                self.api.send("PUT", part["url"], headers, lambda: _blocks(path, part["offset"], part["length"]), stop)
            except FedfoldError as error:
                if error.status != 412:
                    raise
            bar.add(part["length"])

        fruitless, missing = 0, file["size"]
        while True:
            parts = self.api.call("POST", route, file)["parts"]
            before, missing = missing, sum(part["length"] for part in parts)
            fruitless = 0 if missing < before else fruitless + 1
            bar = Progress("uploading", file["size"], file["size"] - missing, self.progress)
            try:
                return self._each(parts, put)
            except FedfoldError as error:
                if error.status not in _MAY_HAVE_EXPIRED:
                    raise
                if fruitless >= _MAX_FRUITLESS_TRIES:
                    # No status: the fault is the storage's or a proxy's, and says nothing against the file.
                    raise FedfoldError(f"the upload keeps being refused: {error}") from None

    def download(self, file: dict[str, Any], renew: Callable[[], str], target: Path) -> None:
        """`target` appears only when it is whole and checked. A journal beside it lists the ranges that are in."""
        size = file["size"]
        partial = target.with_name(f"{target.name}.{size}-{file['crc32']}.part")
        journal = partial.with_suffix(".ranges")
        done = set(journal.read_text().split()) if journal.exists() and partial.exists() else set()
        journal.write_text("".join(f"{offset}\n" for offset in done))
        partial.touch()
        offsets = [offset for offset in range(0, size, _RANGE_BYTES) if str(offset) not in done]
        bar = Progress("downloading", size, size - sum(min(_RANGE_BYTES, size - at) for at in offsets), self.progress)
        url = file["url"]

        def get(offset: int, stop: threading.Event) -> None:
            nonlocal url
            length = min(_RANGE_BYTES, size - offset)
            headers = {"Range": f"bytes={offset}-{offset + length - 1}"}
            try:
                data = self.api.send("GET", url, headers, stop=stop)
            except FedfoldError as error:
                if error.status not in (*_MAY_HAVE_EXPIRED, 404):
                    raise
                url = renew()
                data = self.api.send("GET", url, headers, stop=stop)
            if len(data) != length:
                raise FedfoldError(f"asked for {length} bytes and got {len(data)}; is a proxy dropping Range?")
            with partial.open("r+b") as out:
                out.seek(offset)
                out.write(data)
            with journal.open("a") as out_journal:
                out_journal.write(f"{offset}\n")
            bar.add(length)

        self._each(offsets, get)
        journal.unlink()
        if digest(partial) == {"size": size, "crc32": file["crc32"]}:
            partial.replace(target)
            return
        partial.unlink()
        if not done:
            raise FedfoldError("the download fails its CRC-32; something on the way is changing it")
        self.download(file, renew, target)

    def _each(self, parts: Sequence[_Part], move: Callable[[_Part, threading.Event], None]) -> None:
        """The first error, or an interrupt, also ends the other threads' retries."""
        stop = threading.Event()
        pool = ThreadPoolExecutor(self.threads, "fedfold")
        try:
            for _ in pool.map(lambda part: move(part, stop), parts):
                pass
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
