"""Exporting every track's vector under the current metric."""

from pathlib import Path

import numpy as np

from oddly.core.errors import OddlyError
from oddly.core.services.library import LibraryService
from oddly.core.services.similarity import SimilarityService
from oddly.core.store.atomic import write_atomically
from oddly.core.store.exports import ExportStore


class VectorExportService:
    def __init__(
        self, library: LibraryService, similarity: SimilarityService, export_store: ExportStore
    ) -> None:
        self._library, self._similarity, self._export_store = library, similarity, export_store

    def export_vectors(self, path: Path, *, force: bool) -> int:
        """Write an .npz archive, and return n_tracks, the number of analysed tracks.

        `paths` and `ids` have shape (n_tracks,), and `vectors` has (n_tracks, n_dimensions).
        """
        with self._export_store.guard_destination(path, [".npz"], force=force) as target:
            space = self._similarity.space
            tracks = [track for track in self._library.snapshot.tracks if track.id in space.rows]
            if not tracks:
                raise OddlyError("no track has been analysed yet: run `oddly scan FOLDER` first")
            with write_atomically(target) as archive:
                np.savez(
                    archive,
                    paths=np.array([track.path for track in tracks]),
                    ids=np.array([track.id for track in tracks]),
                    vectors=space.project_rows([space.rows[track.id] for track in tracks]),
                )
        return len(tracks)
