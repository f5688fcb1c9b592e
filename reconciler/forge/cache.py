"""Earlier answers with their ETags, so that a request can ask only for what has changed."""

import json
import zlib
from base64 import b64decode, b64encode
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import httpx2

from reconciler.safe_files import write_file

MOST_BYTES = 64 * 1024 * 1024
UNUSED_SECONDS = 24 * 3600
_OVERHEAD_BYTES = 600


class Answer(NamedTuple):
    etag: str
    link: str
    used_at: float
    packed: bytes
    """The body, compressed: a forge's JSON says the same URLs over and over."""

    @property
    def size(self) -> int:
        return len(self.packed) + _OVERHEAD_BYTES

    def as_response(self, request: httpx2.Request) -> httpx2.Response:
        headers = {"link": self.link} if self.link else {}
        return httpx2.Response(200, headers=headers, content=zlib.decompress(self.packed), request=request)


class ResponseCache:
    """An answer is used only after the forge has said that it still holds, so none is ever stale.

    When full, it keeps what it has. Polling goes round in a circle, so dropping the least recently
    used answer would always drop the one that is needed next.
    """

    def __init__(self) -> None:
        self._answers: OrderedDict[str, Answer] = OrderedDict()
        self._bytes = 0

    def get(self, url: str, now: float) -> Answer | None:
        if answer := self._answers.get(url):
            self._answers[url] = answer._replace(used_at=now)
            self._answers.move_to_end(url)
        return answer

    def put(self, url: str, response: httpx2.Response, now: float) -> None:
        self.drop(url)
        while self._answers and next(iter(self._answers.values())).used_at < now - UNUSED_SECONDS:
            self.drop(next(iter(self._answers)))
        headers = response.headers
        self._admit(
            url, Answer(headers["etag"], headers.get("link", ""), now, zlib.compress(response.content))
        )

    def _admit(self, url: str, answer: Answer) -> None:
        if self._bytes + answer.size <= MOST_BYTES:
            self._answers[url] = answer
            self._bytes += answer.size

    def drop(self, url: str) -> None:
        if answer := self._answers.pop(url, None):
            self._bytes -= answer.size

    def load(self, path: Path) -> None:
        """What an earlier process saved. A missing or damaged file costs only requests."""
        with suppress(OSError, ValueError, TypeError, zlib.error):
            for url, etag, link, used_at, packed in json.loads(zlib.decompress(path.read_bytes())):
                self._admit(url, Answer(etag, link, used_at, b64decode(packed)))

    def save(self, path: Path) -> None:
        rows = [(url, *one[:3], b64encode(one.packed).decode()) for url, one in self._answers.items()]
        with suppress(OSError):
            path.parent.mkdir(0o700, exist_ok=True)
            write_file(path.parent, path.name, zlib.compress(json.dumps(rows).encode(), 1))
