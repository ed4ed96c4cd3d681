"""A value that is cached until its source changes."""

import threading
from collections.abc import Callable, Hashable


class CachedValue[Value]:
    """Caches the result of `load`. It is stale when `get_fingerprint` returns a new value."""

    def __init__(self, load: Callable[[], Value], get_fingerprint: Callable[[], Hashable]) -> None:
        self._load, self._get_fingerprint = load, get_fingerprint
        self._cached: tuple[Hashable, Value] | None = None
        self._lock = threading.Lock()

    @property
    def is_loaded(self) -> bool:
        return self._cached is not None

    def get_cached(self) -> Value:
        """Return the cached value, even if stale. The first call loads it."""
        return self._cached[1] if self._cached else self.get_current()

    def get_current(self) -> Value:
        with self._lock:
            fingerprint = self._get_fingerprint()
            if self._cached is None or self._cached[0] != fingerprint:
                self._cached = fingerprint, self._load()
            return self._cached[1]

    def reload_if_stale(self) -> bool:
        """Return whether a value was cached and has been replaced."""
        return self._cached is not None and self._cached[1] is not self.get_current()
