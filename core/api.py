"""The messages between the services and their clients: events, status and requests.

All are frozen Structs of plain values, so any of them can be sent as JSON. `oddly ctl` imports this
module, which must therefore import nothing slow.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

type PlaybackState = Literal["playing", "paused", "stopped"]
type RepeatMode = Literal["off", "all", "one"]
# "skipped" is an interruption before the track counts as played; "failed" is a decoding error.
type EndReason = Literal["finished", "interrupted", "skipped", "failed"]
type QueuePosition = Literal["now", "next", "last"]
type SteeringDirection = Literal[
    "calmer", "intenser", "slower", "faster", "vocals", "instrumental", "reset"
]

# Events


class Event(Struct, frozen=True, tag=True):
    """Published on the `EventBus` after the change that it names."""


class ErrorReported(Event, frozen=True):
    """A background task failed. `message` is plain text for the listener."""

    message: str


class QuitRequested(Event, frozen=True):
    """A remote client asked the player to exit."""


class PlaybackEvent(Event, frozen=True):
    """The status or the queue has changed."""


class TrackStarted(PlaybackEvent, frozen=True):
    """A queue entry became current, in any playback state."""

    entry_id: int
    track_id: str


class QueueChanged(PlaybackEvent, frozen=True):
    """There is a new queue snapshot. `is_manual` is true if the listener edited the entries."""

    version: int
    is_manual: bool = False
    removed_track_ids: frozenset[str] = frozenset()


class StatusChanged(PlaybackEvent, frozen=True):
    """The playback state, the volume or a mode changed, or an excerpt started or ended."""


class Seeked(PlaybackEvent, frozen=True):
    position_seconds: float


class PositionAdvanced(Event, frozen=True):
    """Published every few seconds while audio plays."""

    position_seconds: float


class TrackEnded(Event, frozen=True):
    """Playback left a queue entry, of which `listened_seconds` (more than 0) were played."""

    track_id: str
    reason: EndReason
    listened_seconds: float
    is_automatic: bool
    started_at: float  # Unix time.


class StoreEvent(Event, frozen=True):
    """Stored data was changed by this process or another, and its snapshot has been reloaded."""


class RootsChanged(StoreEvent, frozen=True):
    """A root directory was added to the library or removed from it."""


class LibraryChanged(StoreEvent, frozen=True):
    """Tracks were added, removed, moved or retagged."""


class MarksChanged(StoreEvent, frozen=True):
    """A rating, or a favourite, never or always mark, was set or cleared."""


class HistoryChanged(StoreEvent, frozen=True):
    """A play or a skip was recorded."""


class ExclusionsChanged(StoreEvent, frozen=True):
    """The set of tracks that mixes exclude may have changed."""


class PlaylistsChanged(StoreEvent, frozen=True):
    """A playlist was created, edited or deleted."""


class TasteChanged(StoreEvent, frozen=True):
    """The current taste's data changed, or another taste became current."""


class SpaceChanged(StoreEvent, frozen=True):
    """Distances between tracks changed, after an analysis or a change of taste."""


class NetworkChanged(StoreEvent, frozen=True):
    """The neural network was installed or removed."""


class ScanProgressed(Event, frozen=True):
    """A scan is running. `description` is for the listener, and "" while there is no work."""

    description: str


class ScanFinished(Event, frozen=True):
    """A scan read or analysed `processed_count` files, and failed on `error_count` files."""

    processed_count: int
    error_count: int


# Status


class OutputFormat(Struct, frozen=True, kw_only=True):
    """The stereo float32 samples that are sent to the sound server or device. Rates are in Hz.

    `bit_depth` is set only while they are exactly the file's integer samples, before the volume.
    """

    sample_rate: int
    source_rate: int
    bit_depth: int | None
    is_levelled: bool
    is_equalised: bool
    speed: float


class Status(Struct, frozen=True, kw_only=True):
    """The player at one instant. `state` is that of the queue: "paused" during an excerpt."""

    state: PlaybackState
    entry_id: int | None
    position_seconds: float
    upcoming_count: int
    volume: int  # 0 to 100.
    device_id: str  # "" is the system's default device.
    is_shuffled: bool
    repeat: RepeatMode
    stops_after_current: bool
    is_consuming: bool = False
    sleep_remaining_seconds: float | None
    is_auto_queue_enabled: bool
    wander: float  # 0 to 1.
    speed: float  # As selected for the current track. `output` follows within seconds.
    equaliser_gains: tuple[float, ...]  # In dB.
    output: OutputFormat | None  # None until the current track has played.

    @property
    def position_rate(self) -> float:
        """The seconds by which the position advances in one second."""
        if self.state != "playing":
            return 0.0
        return self.output.speed if self.output else self.speed

    def get_next_second_delay(self) -> float | None:
        """The seconds until the position has passed its next whole second. None unless playing."""
        rate = self.position_rate
        return (1.02 - self.position_seconds % 1) / rate if rate else None

    @property
    def is_bit_exact(self) -> bool:
        return bool(self.output and self.output.bit_depth) and self.volume == 100


# Requests


class Request(Struct, frozen=True, tag_field="command", forbid_unknown_fields=True):
    """One JSON line on the control socket."""


class Amount(Struct, frozen=True, forbid_unknown_fields=True):
    """A position in seconds, a volume or a speed, or a percentage of `maximum`."""

    value: Annotated[float, Meta(ge=-1e12, le=1e12)]
    is_relative: bool = False
    is_percentage: bool = False

    def resolve_target(self, current: float, maximum: float) -> float:
        value = self.value * maximum / 100 if self.is_percentage else self.value
        return current + value if self.is_relative else value


type ActionName = Literal[
    "status", "play", "pause", "play-pause", "stop", "next", "previous", "clear", "undo", "quit"
]


class RunAction(Request, frozen=True, tag="action"):
    """A command without arguments."""

    name: ActionName


class Seek(Request, frozen=True, tag="seek"):
    position: Amount


class SetVolume(Request, frozen=True, tag="volume"):
    volume: Amount


class SetSpeed(Request, frozen=True, tag="speed"):
    speed: Amount


class SetEqualiser(Request, frozen=True, tag="equaliser"):
    """`setting` is a preset's name, or the bands' gains in dB."""

    setting: str | tuple[float, ...]


class SetShuffle(Request, frozen=True, tag="shuffle"):
    is_enabled: bool


class SetRepeat(Request, frozen=True, tag="repeat"):
    mode: RepeatMode


class SetAutoQueue(Request, frozen=True, tag="auto-queue"):
    is_enabled: bool


class StartAutomaticMix(Request, frozen=True, tag="something"):
    mood: str | None = None


class AddTracks(Request, frozen=True, tag="add"):
    """`references` are paths, track ids or queries, encoded with `escape_path`."""

    references: Annotated[tuple[str, ...], Meta(min_length=1)]
    position: QueuePosition = "last"


class SetFavourite(Request, frozen=True, tag="favourite"):
    """Mark or unmark the current track."""

    is_enabled: bool


class RateStep(Request, frozen=True, tag="step"):
    """Give feedback on the step to the current track, or undo the last such feedback."""

    verdict: Literal["good", "bad", "undo"]


class Steer(Request, frozen=True, tag="steer"):
    direction: SteeringDirection


class SetRating(Request, frozen=True, tag="rate"):
    """Rate the current track. 0 clears its rating."""

    stars: float


class StartMix(Request, frozen=True, tag="mix"):
    """`references` name the seeds, as in `AddTracks`. With none, the seed is the current track."""

    references: tuple[str, ...] = ()


class ListQueue(Request, frozen=True, tag="queue"):
    """The response includes `entries`."""


class FollowStatus(Request, frozen=True, tag="follow"):
    """The connection stays open, with a response at each change."""


class Attach(Request, frozen=True, tag="attach"):
    """The connection becomes a screen's session: see `remote/messages.py`."""

    build_id: str


type AnyRequest = (
    RunAction
    | Seek
    | SetVolume
    | SetSpeed
    | SetEqualiser
    | SetShuffle
    | SetRepeat
    | SetAutoQueue
    | StartAutomaticMix
    | AddTracks
    | SetFavourite
    | SetRating
    | RateStep
    | Steer
    | StartMix
    | ListQueue
)


class Response(Struct, frozen=True, omit_defaults=True):
    """Either `error`, or the `status` after the request.

    `track` is the current track as `--json` prints it, with `path` encoded with `escape_path`.
    `entries` have the same form.
    """

    error: str = ""
    status: Status | None = None
    track: dict[str, object] = {}
    entries: list[dict[str, object]] = []
