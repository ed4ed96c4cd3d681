"""The version at which each position of the queue last changed, for incremental clients."""

from itertools import compress, count
from operator import is_not
from typing import NamedTuple, Self

from oddly.core.playback.play_queue import QueueEntry


class PositionVersions(NamedTuple):
    """Unlike `PlayQueue.version`, `version` ignores changes of the modes and the current entry."""

    entries: tuple[QueueEntry, ...] = ()
    version: int = 1
    versions: tuple[int, ...] = ()  # Parallel to `entries`.

    def update_entries(self, entries: tuple[QueueEntry, ...]) -> Self:
        """Return the versions for `entries`. A position changes with its entry's id or track."""
        previous = self.entries
        if entries is previous:
            return self
        if len(entries) > len(previous) and entries[: len(previous)] == previous:
            # Clients append thousands of songs one at a time, so this case avoids the loop below.
            appended = (self.version + 1,) * (len(entries) - len(previous))
            return type(self)(entries, self.version + 1, self.versions + appended)
        changed_indices = [
            index
            for index in compress(count(), map(is_not, previous, entries, strict=False))
            if entries[index].id != previous[index].id
            or entries[index].track != previous[index].track
        ]
        version = self.version + bool(changed_indices or len(entries) != len(previous))
        versions = [*self.versions[: len(entries)], *[version] * (len(entries) - len(previous))]
        for index in changed_indices:
            versions[index] = version
        return self._replace(entries=entries, version=version, versions=tuple(versions))

    def find_changed_indices(self, since_version: int) -> list[int]:
        """A `since_version` that was never issued, as after a restart, selects every position."""
        if since_version > self.version:
            since_version = 0
        return [index for index, version in enumerate(self.versions) if version > since_version]
