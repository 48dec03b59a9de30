"""Keeps recently used contents in memory. A digest never names another text, so nothing here goes stale."""

import threading

import cachetools

_CACHED_CHARACTERS = 32 * 2**20


class ContentCache:
    def __init__(self) -> None:
        self._texts: cachetools.LRUCache[str, str] = cachetools.LRUCache(_CACHED_CHARACTERS, lambda t: len(t) + 200)
        self._lock = threading.Lock()

    def get(self, digest: str) -> str | None:
        with self._lock:
            return self._texts.get(digest)

    def put(self, digest: str, text: str) -> None:
        if len(text) < _CACHED_CHARACTERS // 2:
            with self._lock:
                self._texts[digest] = text
