"""What a response says of each track, packed: decoding a `Track` takes five times as long."""

from array import array
from collections.abc import Callable, Iterable, Iterator

from oddly.core.adapters.mpd.formatting import SongEncoder, SongRecord
from oddly.core.library.track import Track


class SongRecords:
    """Adjacent rows with one directory and equal common lines form a run, and share those."""

    def __init__(self, get_uri: Callable[[Track], str]) -> None:
        self._get_uri, self._encoder = get_uri, SongEncoder()
        self._runs: list[tuple[str, str]] = []
        self._text = bytearray()  # Each row's file name and title, with a newline between them.
        self._offsets, self._run_indices, self._numbers = array("q", [0]), array("i"), array("d")
        self.durations, self.added_times = array("d"), array("d")

    def append_tracks(self, tracks: Iterable[Track]) -> None:
        for track in tracks:
            uri, lines, title, number, added_time, duration = self._encoder.encode_track(
                self._get_uri(track), track
            )
            name_start = uri.rfind("/") + 1
            if self._runs[-1:] != [run := (uri[:name_start], lines)]:
                self._runs.append(run)
            self._text += f"{uri[name_start:]}\n{title}".encode()
            self._offsets.append(len(self._text))
            self._run_indices.append(len(self._runs) - 1)
            self._numbers.append(number)
            self.added_times.append(added_time)
            self.durations.append(duration)

    def read_records(self, rows: Iterable[int]) -> Iterator[SongRecord]:
        for row in rows:
            prefix, lines = self._runs[self._run_indices[row]]
            text = self._text[self._offsets[row] : self._offsets[row + 1]].decode()
            name, _, title = text.partition("\n")
            number = int(self._numbers[row])
            yield prefix + name, lines, title, number, self.added_times[row], self.durations[row]
