"""`tracks.jsonl`: one line per change to an entry. The last line with a `key` is current."""

from typing import Literal

from msgspec import Struct, field

# "missing": the file was deleted or overwritten. "superseded": another file has taken over the id,
# and only identical audio can claim this entry. "removed": the entry itself was deleted.
type EntryState = Literal["present", "missing", "superseded", "removed"]


class RegistryEntry(Struct, frozen=True, omit_defaults=True, gc=False):
    """One track at one location. Exact copies are separate entries with one `track_id`.

    An entry imported from a catalogue has no `fingerprint` until a scan has read its file.
    """

    key: int = field(name="key")
    track_id: str = field(name="id")
    root: str = field(name="root")
    relative_path: str = field(name="path")
    added: int = field(name="added")
    opening_hash: str = field(name="opening")
    state: EntryState = field(name="state", default="present")
    start: float | None = field(name="start", default=None)
    end: float | None = field(name="end", default=None)
    fingerprint: str = field(name="fingerprint", default="")
    head_hash: str = field(name="head", default="")
    onset_seconds: float = field(name="onset", default=0.0)
    chroma_signature: str | None = field(name="chroma", default=None)
    duration: float = field(name="duration", default=0.0)
    title: str = field(name="title", default="")
    artist: str = field(name="artist", default="")
    album: str = field(name="album", default="")
    disc: int = field(name="disc", default=0)
    track_number: int = field(name="track", default=0)
    # False if the file names no artist, and its tags may all have been derived from its path.
    is_tagged: bool = field(name="tagged", default=True)

    @property
    def location(self) -> tuple[str, str]:
        return self.root, self.relative_path
