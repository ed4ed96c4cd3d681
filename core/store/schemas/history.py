"""`plays.jsonl`: one array per play."""

from msgspec import Struct


class Play(Struct, frozen=True, array_like=True, gc=False):
    """Stored by position, so the order of the fields is the format."""

    track_id: str
    ended_at: float  # Unix time.
    listened_seconds: float
    is_skipped: bool
