"""The listening history."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import astuple, replace

from oddly.core.store.atomic import FileFingerprint
from oddly.core.store.paths import AppPaths
from oddly.core.store.record_log import RecordLog
from oddly.core.store.schemas.history import Play


class HistoryStore:
    def __init__(self, paths: AppPaths) -> None:
        self._log = RecordLog[Play](paths.data / "plays.jsonl", Play)

    def get_fingerprint(self) -> FileFingerprint:
        return self._log.get_fingerprint()

    def get_plays(self) -> list[Play]:
        """Return every play, oldest first. The list is shared: do not modify it."""
        return self._log.read_rows()

    def record_play(self, track_id: str, listened_seconds: float, is_skipped: bool) -> None:
        seconds = round(float(listened_seconds), 1)
        with self._log.lock():
            self._log.append_rows([Play(track_id, round(time.time(), 3), seconds, is_skipped)])

    def reassign_tracks(self, new_ids: Mapping[str, str]) -> None:
        """Move the plays of each key of `new_ids` to the corresponding value."""
        with self._log.lock():
            plays = self._log.read_rows()
            reassigned = [
                replace(play, track_id=new_ids.get(play.track_id, play.track_id)) for play in plays
            ]
            if reassigned != plays:
                self._log.replace_rows(reassigned)

    def copy_plays(self, id_pairs: Iterable[tuple[str, str]]) -> None:
        """For each (source id, target id), give the target the source's plays that it lacks."""
        target_ids = defaultdict(list)
        for source_id, target_id in id_pairs:
            target_ids[source_id].append(target_id)
        with self._log.lock():
            plays = self._log.read_rows()
            known_plays, extended = set(map(astuple, plays)), []
            for play in plays:
                copies = (replace(play, track_id=id_) for id_ in target_ids.get(play.track_id, ()))
                extended += [play, *(copy for copy in copies if astuple(copy) not in known_plays)]
            if len(extended) > len(plays):
                self._log.replace_rows(extended)
