"""Runs the user's `on_song_change` command."""

import os
import subprocess
import threading
from collections.abc import Sequence

from oddly.core.api import TrackStarted
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.library.query.presentation import serialise_track
from oddly.core.services.library import LibraryService
from oddly.core.services.queue import QueueService


class SongChangeHook:
    """Starts `command` without a shell, with the track's fields in ODDLY_TITLE and similar."""

    def __init__(
        self, command: Sequence[str], queue: QueueService, library: LibraryService
    ) -> None:
        self._command, self._queue, self._library = command, queue, library

    def subscribe(self, events: EventBus) -> None:
        events.subscribe(TrackStarted, self._run_command)

    def _run_command(self, event: TrackStarted) -> None:
        queue = self._queue.snapshot
        if (index := queue.find_index(event.entry_id)) is None:
            return  # Already replaced, and the next event is for its replacement.
        fields = serialise_track(queue.entries[index].track, self._library.context)
        program, *arguments = self._command
        variables = {
            f"ODDLY_{key.upper()}": "" if value is None else str(value)
            for key, value in fields.items()
        }
        try:
            process = subprocess.Popen(
                [os.path.expanduser(program), *arguments],
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            raise OddlyError(f"cannot run the hook {program}: {error.strerror}") from error
        threading.Thread(target=process.wait, name="hook", daemon=True).start()
