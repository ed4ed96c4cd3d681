"""`playhead.json` and `queue.json`: one row each."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from oddly.core.store.database import DocumentSchema, TableSchema

type Seconds = Annotated[float, Meta(ge=0, lt=1e11)]
type MpdMode = Literal["single", "consume"]
type Fraction = Annotated[float, Meta(ge=0, le=1)]
type Speed = Annotated[float, Meta(ge=0.5, le=3)]
type Gains = Annotated[
    tuple[Annotated[float, Meta(ge=-12, le=12)], ...], Meta(min_length=10, max_length=10)
]


class OverridesRow(Struct, frozen=True, omit_defaults=True):
    """Per setting: its value in the settings file, and the value selected in the player since."""

    auto_queue: tuple[bool, bool] | None = field(default=None, name="auto_queue")
    wander: tuple[Fraction, Fraction] | None = field(default=None, name="wander")
    output_device: tuple[str, str] | None = field(default=None, name="output_device")
    equaliser: tuple[Gains, Gains] | None = field(default=None, name="equaliser")
    speech_speed: tuple[Speed, Speed] | None = field(default=None, name="speech_speed")


class PlayerStateRow(Struct, frozen=True):
    entry_id: int = field(default=0, name="key")
    position_seconds: Seconds = field(default=0.0, name="position")
    listened_seconds: Seconds = field(default=0.0, name="listened")
    volume: Annotated[int, Meta(ge=0, le=100)] = field(default=100, name="volume")
    is_shuffled: bool = field(default=False, name="shuffle")
    repeat_mode: Literal["off", "all", "one"] = field(default="off", name="repeat")
    bookmarks: dict[str, Seconds] = field(default_factory=dict, name="bookmarks")  # By track id.
    overrides: OverridesRow = field(default=OverridesRow(), name="overrides")
    mpd_modes: list[MpdMode] = field(default_factory=list, name="mpd_modes")
    custom_gains: Gains | None = field(default=None, name="custom_gains")
    album_speed: tuple[str, Speed] | None = field(default=None, name="album_speed")


class OriginRow(Struct, frozen=True, array_like=True):
    """How an entry was queued. Entries with the default origin have no row."""

    entry_id: int
    is_automatic: bool
    reason: str
    is_manual: bool


class ExternalTrackRow(Struct, frozen=True):
    """A queued track that is outside the library. Attributes are named as in `Track`."""

    id: str = field(name="id")
    root: str = field(name="folder")
    relative_path: str = field(name="file")
    title: str = field(default="", name="title")
    artist: str = field(default="", name="artist")
    album: str = field(default="", name="album")
    album_artist: str = field(default="", name="album_artist")
    composer: str = field(default="", name="composer")
    genre: str = field(default="", name="genre")
    year: int = field(default=0, name="year")
    disc: int = field(default=0, name="disc")
    track_number: int = field(default=0, name="number")
    duration: Seconds = field(default=0.0, name="duration")
    start: Seconds | None = field(default=None, name="start")
    end: Seconds | None = field(default=None, name="end")
    credits: str = field(default="", name="credits")
    album_key: str = field(default="", name="album_key")
    effective_album_artist: str = field(default="", name="filed_under")
    track_gain: float | None = field(default=None, name="track_gain")
    track_peak: float | None = field(default=None, name="track_peak")
    album_gain: float | None = field(default=None, name="album_gain")
    album_peak: float | None = field(default=None, name="album_peak")
    artist_sort: str = field(default="", name="artist_sort")
    album_artist_sort: str = field(default="", name="album_artist_sort")
    album_sort: str = field(default="", name="album_sort")
    composer_sort: str = field(default="", name="composer_sort")
    original_year: int = field(default=0, name="original_year")
    release_date: int = field(default=0, name="release_date")
    codec: str = field(default="", name="codec")
    bitrate: int = field(default=0, name="bitrate")
    samplerate: int = field(default=0, name="samplerate")
    tagged_bpm: float | None = field(default=None, name="tagged_bpm")
    tagged_key: str = field(default="", name="tagged_key")


class QueueRow(Struct, frozen=True):
    """The first four lists are parallel columns. One of another length than `track_ids` is void."""

    track_ids: list[str] = field(default_factory=list, name="ids")
    entry_ids: list[int] = field(default_factory=list, name="keys")
    sequences: list[int] = field(default_factory=list, name="sequences")
    escaped_paths: list[str] = field(default_factory=list, name="paths")
    origins: list[OriginRow] = field(default_factory=list, name="origins")
    external_tracks: list[ExternalTrackRow] = field(default_factory=list, name="outside")


PLAYER_STATE_TABLE = TableSchema("saved", PlayerStateRow)
PLAYER_STATE_SCHEMA = DocumentSchema([PLAYER_STATE_TABLE])
QUEUE_TABLE = TableSchema("saved", QueueRow)
QUEUE_SCHEMA = DocumentSchema([QUEUE_TABLE])
