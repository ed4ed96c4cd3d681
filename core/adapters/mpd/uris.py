"""The URI of a track: its path relative to the library."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from oddly.core.library.track import Track, escape_path, unescape_path

# These would end a response line or are not UTF-8.
_UNSAFE_CHARACTERS = re.compile("[\0-\x1f\udc80-\udcff]")


class UriMapper:
    """With several roots, each is a top-level directory, numbered if its name is in use."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self._prefixes: dict[str, str] = {}
        for root in roots:
            name = _encode_path(root.name or "root")
            prefix, number = f"{name}/", 1
            while prefix in self._prefixes.values():
                number += 1
                prefix = f"{name} {number}/"
            self._prefixes[escape_path(str(root))] = prefix
        if len(self._prefixes) == 1:
            self._prefixes = dict.fromkeys(self._prefixes, "")

    def get_uri(self, track: Track) -> str:
        """A track outside the library has its absolute path, which no command accepts."""
        if (prefix := self._prefixes.get(track.root)) is None:
            prefix = _encode_path(os.path.join(unescape_path(track.root), ""))
        path = track.relative_path
        if "%" in path or not path.isprintable():
            path = _encode_path(unescape_path(path))
        suffix = "" if track.start is None else f"/track{track.track_number:04}"
        return prefix + path + suffix


def _encode_path(path: str) -> str:
    return _UNSAFE_CHARACTERS.sub(lambda match: quote(match[0], errors="surrogateescape"), path)
