"""Stickers: named text values of a track, which Oddly stores but does not interpret."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

from oddly.core.store.cached_value import CachedValue
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.stickers import STICKERS_SCHEMA, STICKERS_TABLE, StickerRow

type Stickers = Mapping[str, Mapping[str, str]]  # By track id, and then by name.


class StickerStore:
    def __init__(self, paths: AppPaths) -> None:
        self._file = DocumentFile(paths.data / "stickers.json", STICKERS_SCHEMA)
        self._stickers = CachedValue(self._load_stickers, self._file.get_fingerprint)

    def get_stickers(self) -> Stickers:
        return self._stickers.get_current()

    def set_sticker(self, track_id: str, name: str, value: str) -> None:
        self._replace_rows({(track_id, name)}, [StickerRow(track_id, name, value)])

    def delete_stickers(self, track_id: str, names: Iterable[str]) -> None:
        self._replace_rows({(track_id, name) for name in names}, [])

    def reassign_tracks(self, id_pairs: list[tuple[str, str]], *, keeps_source: bool) -> None:
        """For each (source id, target id), give the target those stickers that it lacks."""
        stickers = self.get_stickers()
        source_keys, rows = set(), {}
        for source_id, target_id in id_pairs:
            for name, value in stickers.get(source_id, {}).items():
                source_keys.add((source_id, name))
                if name not in stickers.get(target_id, {}):
                    rows[target_id, name] = StickerRow(target_id, name, value)
        if source_keys:
            self._replace_rows(set() if keeps_source else source_keys, rows.values())

    def _replace_rows(self, keys: Set[tuple[str, str]], rows: Iterable[StickerRow]) -> None:
        with self._file.edit() as database:
            database.remove_rows(STICKERS_TABLE, lambda row: (row.track_id, row.name) in keys)
            database.insert_rows(STICKERS_TABLE, rows)

    def _load_stickers(self) -> Stickers:
        stickers: dict[str, dict[str, str]] = defaultdict(dict)
        for row in self._file.read().get_rows(STICKERS_TABLE):
            stickers[row.track_id][row.name] = row.value
        return dict(stickers)
