"""The cache of the descriptors, which also defines the tracks of the metric space."""

from collections.abc import Sequence

from oddly.core.arrays import Floats
from oddly.core.features.cache import FeatureCache
from oddly.core.features.descriptors.extractor import DescriptorExtractor, decode_summary
from oddly.core.features.descriptors.results import AudioSummary
from oddly.core.features.tombstones import TombstoneStore
from oddly.core.store.paths import AppPaths


class DescriptorCache(FeatureCache):
    def __init__(self, paths: AppPaths, extractor: DescriptorExtractor) -> None:
        super().__init__(paths, extractor)
        self.version = extractor.version
        self.tombstones = TombstoneStore(self.directory)

    def read_raw(self, ids: Sequence[str]) -> Floats:
        """Return (len(ids), RAW_WIDTH), or raise MissingFeaturesError."""
        return self.read_output("raw", ids)

    def read_contrasts(self, ids: Sequence[str]) -> Floats:
        """Return (len(ids), CONTRAST_COUNT, RAW_WIDTH), with zeros outside the sample."""
        return self.read_output("contrasts", ids)

    def get_summary(self, track_id: str) -> AudioSummary | None:
        outputs = self.read_track(["notes"], track_id)
        return decode_summary(outputs[0]) if outputs else None

    def get_spoken_ids(self) -> set[str]:
        with self._lock:
            self._refresh()
            return {
                segment.ids[row]
                for segment in self._segments.values()
                for row in segment.loaded_arrays["spoken"].nonzero()[0]
            }
