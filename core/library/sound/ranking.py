"""The result of a ranked query term. Importing this module loads no numerical library."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from oddly.core.arrays import Floats


class Ranking(NamedTuple):
    """``scores`` has shape (len(ids),): in (0, 1] for a match, higher if better, and else 0.

    ``ids`` is the same object for as long as its contents are, so that it can key a cache.
    """

    ids: Sequence[str]
    scores: Floats
