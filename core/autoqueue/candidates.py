"""The tracks that a mix may select from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from oddly.core.arrays import Floats, Mask
from oddly.core.autoqueue.exclusions import Exclusions, get_exclusion_reason
from oddly.core.autoqueue.sound_lookup import SoundLookup
from oddly.core.autoqueue.space_statistics import SpaceStatistics
from oddly.core.errors import OddlyError
from oddly.core.library.track import Track
from oddly.core.metric.space import MetricSpace


class CandidatePool:
    """Eligibility is evaluated lazily, so that its cost does not grow with the library.

    `candidate_mask` is (n_rows,), and False for the rows that are known to be ineligible.
    `bias` is None or (n_rows,): a cost, in mean squared distances, that is added to every distance.
    """

    def __init__(
        self,
        space: MetricSpace,
        tracks: Mapping[str, Track],
        exclusions: Exclusions | None = None,
        statistics: SpaceStatistics | None = None,
        sounds: SoundLookup | None = None,
    ) -> None:
        """`tracks` is by id, and may include unanalysed ones.

        `statistics` is reused if it was computed for the same `space` and `tracks`.
        """
        self.space, self.tracks, self.exclusions = space, tracks, exclusions
        self.sounds = sounds
        self.candidate_mask: Mask = np.ones(len(space.ids), bool)
        if len(tracks) < len(space.ids) // 2:
            self.candidate_mask[:] = False
            self.candidate_mask[self.get_rows(tracks.values())] = True
        self.is_deduplicated = False  # True if no two of `tracks` are one recording.
        self.bias: Floats | None = None
        self._eligible_by_row: dict[int, Track] = {}
        if not (statistics and statistics.space is space and statistics.tracks is tracks):
            statistics = SpaceStatistics(space, tracks)
        self.statistics = statistics

    def is_eligible(self, track: Track) -> bool:
        return track.available and not (
            self.exclusions and get_exclusion_reason(track, self.exclusions)
        )

    def iter_eligible_tracks(self) -> Iterator[Track]:
        return filter(self.is_eligible, self.tracks.values())

    def get_eligible_track(self, row: int) -> Track | None:
        if row not in self._eligible_by_row:
            track = self.tracks.get(self.space.ids[row])
            if not (track and self.is_eligible(track)):
                self.candidate_mask[row] = False
                return None
            self._eligible_by_row[row] = track
        return self._eligible_by_row[row]

    def get_rows(self, tracks: Iterable[Track]) -> list[int]:
        """Return the rows of those `tracks` that are analysed."""
        rows = self.space.rows
        return [rows[track.id] for track in tracks if track.id in rows]

    def require_analysed(self, tracks: Sequence[Track]) -> None:
        """Raise OddlyError unless at least one of `tracks` is analysed."""
        if not self.get_rows(tracks):
            raise OddlyError(
                f"'{tracks[0].label}' has not been analysed: "
                "run `oddly scan`, or `oddly doctor` to see why it failed"
            )

    def get_features(self, track: Track) -> Floats | None:
        row = self.space.rows.get(track.id)
        return None if row is None else self.space.features[row]
