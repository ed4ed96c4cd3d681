"""The state of one connection that commands read and change."""

from collections.abc import Sequence

from oddly.core.adapters.mpd.formatting import SongEncoder, SongFormatter
from oddly.core.adapters.mpd.server_state import ServerState
from oddly.core.adapters.mpd.tags import TAG_READERS
from oddly.core.library.track import Track
from oddly.core.playback.play_queue import QueueEntry
from oddly.core.services.positional_queue import QueueView

DEFAULT_BINARY_LIMIT_BYTES = 8192


class Session:
    def __init__(self, server: ServerState) -> None:
        self.server, self.services = server, server.services
        self.is_authorised = not self.services.settings.mpd.password
        self.is_closing = False
        self.formatter = SongFormatter(list(TAG_READERS))
        self._encoder = SongEncoder()
        self.binary_limit_bytes = DEFAULT_BINARY_LIMIT_BYTES
        # Set by `idle`, and None again once it has been answered.
        self.awaited_subsystems: set[str] | None = None
        # The URI and bytes of the picture that the client is reading in chunks.
        self.current_picture: tuple[str, bytes] | None = None

    def get_view(self) -> QueueView:
        return self.services.positional_queue.get_view()

    def format_track(self, track: Track) -> str:
        record = self._encoder.encode_track(self.server.uris.get_uri(track), track)
        return self.formatter.format_record(record)

    def format_entry(self, entries: Sequence[QueueEntry], index: int) -> str:
        entry = entries[index]
        return f"{self.format_track(entry.track)}Pos: {index}\nId: {entry.id}\n"
