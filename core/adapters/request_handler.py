"""Translates the control socket's requests into service calls."""

from collections.abc import Callable
from typing import TYPE_CHECKING, assert_never

from oddly.core import api
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.library.marks import Mark
from oddly.core.library.query.presentation import serialise_tracks
from oddly.core.library.track import Track, escape_path, unescape_path
from oddly.core.services.auto_queue import AutoQueueService
from oddly.core.services.library import LibraryService
from oddly.core.services.playback import PlaybackService
from oddly.core.services.queue import QueueService
from oddly.core.services.ratings import RatingService

if TYPE_CHECKING:  # Imports numpy.
    from oddly.core.services.mix import MixService
    from oddly.core.services.taste import TasteService

# Gives a status without a track the same keys, with empty values.
_NO_TRACK = Track("", "", "", available=False)


class RequestHandler:
    def __init__(
        self,
        playback: PlaybackService,
        queue: QueueService,
        auto_queue: AutoQueueService,
        library: LibraryService,
        ratings: RatingService,
        get_mixes: Callable[[], MixService],
        get_taste: Callable[[], TasteService],
        events: EventBus,
    ) -> None:
        self._playback, self._queue, self._auto_queue = playback, queue, auto_queue
        self._library, self._ratings, self._get_mixes = library, ratings, get_mixes
        self._get_taste = get_taste
        self._actions: dict[api.ActionName, Callable[[], None]] = {
            "status": lambda: None,
            "play": playback.resume,
            "pause": playback.pause,
            "play-pause": playback.toggle_pause,
            "stop": playback.stop,
            "next": playback.skip_to_next,
            "previous": playback.skip_to_previous,
            "clear": queue.clear,
            "undo": queue.undo,
            "quit": lambda: events.publish(api.QuitRequested()),
        }

    def handle_request(self, request: api.AnyRequest) -> api.Response:
        """Blocks while `AddTracks` reads files. A refused request raises OddlyError."""
        self._execute_request(request)
        [track] = self._serialise_tracks([self._playback.current_track or _NO_TRACK])
        entries = self._serialise_queue() if isinstance(request, api.ListQueue) else []
        return api.Response(status=self._playback.get_status(), track=track, entries=entries)

    def _serialise_tracks(self, tracks: list[Track]) -> list[dict[str, object]]:
        rows = serialise_tracks(tracks, self._library.context)
        return [row | {"path": escape_path(str(row["path"]))} for row in rows]

    def _serialise_queue(self) -> list[dict[str, object]]:
        queue = self._queue.snapshot
        rows = self._serialise_tracks([entry.track for entry in queue.entries])
        return [
            row
            | {
                "current": entry is queue.current,
                "automatic": entry.is_automatic,
                "reason": entry.reason,
            }
            for row, entry in zip(rows, queue.entries, strict=True)
        ]

    def _require_current_track(self) -> Track:
        if not (track := self._playback.current_track):
            raise OddlyError("nothing is playing")
        return track

    def _execute_request(self, request: api.AnyRequest) -> None:
        playback = self._playback
        match request:
            case api.RunAction(name):
                self._actions[name]()
            case api.Seek(position):
                track = self._require_current_track()
                current_seconds = playback.get_status().position_seconds
                playback.seek_to(position.resolve_target(current_seconds, track.duration))
            case api.SetVolume(volume):
                playback.set_volume(volume.resolve_target(playback.get_status().volume, 100))
            case api.SetSpeed(speed):
                playback.set_speed(speed.resolve_target(playback.get_status().speed, 1))
            case api.SetEqualiser(setting):
                playback.set_equaliser(setting)
            case api.SetShuffle(is_enabled):
                self._queue.set_shuffle(is_enabled)
            case api.SetRepeat(mode):
                self._queue.set_repeat(mode)
            case api.SetAutoQueue(is_enabled):
                self._auto_queue.set_enabled(is_enabled)
            case api.StartAutomaticMix(mood):
                self._auto_queue.start_automatic_mix(mood)
            case api.AddTracks(references, position):
                self._queue.add_references(_decode_references(references), position)
            case api.SetFavourite(is_enabled):
                self._library.set_mark(Mark.FAVOURITE, [self._require_current_track()], is_enabled)
            case api.RateStep("undo"):
                self._get_taste().remove_last_step_feedback()
            case api.RateStep(verdict):
                self._get_taste().rate_latest_step(self._require_current_track(), verdict == "good")
            case api.Steer(direction):
                self._auto_queue.steer(direction)
            case api.SetRating(stars):
                self._ratings.set_rating([self._require_current_track()], stars)
            case api.StartMix(references):
                seeds = self._get_mixes().resolve_seeds(_decode_references(references), (), ())
                self._auto_queue.start_mix(seeds or [self._require_current_track()])
            case api.ListQueue():
                pass
            case _:
                assert_never(request)


def _decode_references(references: tuple[str, ...]) -> list[str]:
    texts = [unescape_path(reference) for reference in references]
    if any("\0" in text for text in texts):
        raise OddlyError("a path, id or query cannot contain a NUL character")
    return texts
