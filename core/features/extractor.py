"""The protocol of a feature extractor. Importing it loads no decoder."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    from oddly.core.audio.excerpts import AudioReader

STAGES = (1, 2)

type Outputs = Mapping[str, NDArray[Any]]


class ArraySpec(NamedTuple):
    """The `shape` and stored `dtype` of one output for one track.

    `storage` is "file" for an output that is read on demand, "memory" for a few values that the
    cache keeps loaded, and "sample" for a large one that is kept only for a sample of the library.
    """

    shape: tuple[int, ...]
    dtype: DTypeLike
    storage: Literal["file", "memory", "sample"] = "file"


class Extractor(Protocol):
    """Computes named arrays from a track's audio. Each extractor has a cache of its own.

    An instance is hashable, and is pickled for every job, so it holds only paths. Each worker
    process loads models and heavy libraries on first use.
    """

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Changes with the code's revision and the weights. Tracks are then analysed again."""

    @property
    def stage(self) -> int:
        """1 for the fast pass, and 2 for the pass after it. A stage shares one AudioReader."""

    @property
    def outputs(self) -> Mapping[str, ArraySpec]: ...

    @property
    def is_available(self) -> bool:
        """False while a model is missing. The extractor is then skipped, and no track fails."""

    def extract_features(self, audio: AudioReader) -> Outputs:
        """Return an array for each of `outputs`, or raise AudioError."""
