"""The programs that can be imported from. To add one, write its module and add a row."""

from pathlib import Path
from typing import NamedTuple, Protocol

from oddly.core.library.importers import beets, cmus, itunes, mpd, rhythmbox
from oddly.core.library.importers.records import ImportedLibrary
from oddly.core.library.importers.strawberry import CLEMENTINE, STRAWBERRY


class LibraryReader(Protocol):
    def find_library(self) -> Path | None:
        """Return the program's library in its usual location, if there is one."""

    def read_library(self, path: Path, /) -> ImportedLibrary:
        """Read all of the library at the absolute `path`, or raise OddlyError or OSError."""


class Source(NamedTuple):
    label: str
    path_description: str
    reader: LibraryReader


SOURCES = {
    "cmus": Source("cmus", "cmus's directory", cmus),
    "mpd": Source("MPD", "mpd.conf", mpd),
    "beets": Source("beets", "library.db", beets),
    "itunes": Source(
        "iTunes or Music", "the XML file from File > Library > Export Library", itunes
    ),
    "rhythmbox": Source("Rhythmbox", "rhythmdb.xml", rhythmbox),
    "strawberry": Source("Strawberry", "strawberry.db", STRAWBERRY),
    "clementine": Source("Clementine", "clementine.db", CLEMENTINE),
}
