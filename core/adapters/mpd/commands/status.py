"""Commands that report the player's state and capabilities."""

import time

from oddly.core.adapters.mpd.command_table import CommandTable
from oddly.core.adapters.mpd.filter_parser import Conjunction
from oddly.core.adapters.mpd.formatting import format_pairs
from oddly.core.adapters.mpd.session import Session
from oddly.core.api import OutputFormat
from oddly.core.library.file_walker import AUDIO_SUFFIXES
from oddly.core.services.positional_queue import QueueView

_STATE_NAMES = {"playing": "play", "paused": "pause", "stopped": "stop"}
_SINGLE_NAMES = {"off": "0", "on": "1", "oneshot": "oneshot"}

COMMANDS = CommandTable()


@COMMANDS.register_command("status", is_quick=True)
def report_status(session: Session) -> list[str]:
    view = session.get_view()
    queue, status = view.queue, session.services.playback.get_status()
    pairs = {
        "volume": status.volume,
        "repeat": view.is_repeating,
        "random": queue.is_shuffled,
        "single": _SINGLE_NAMES[view.single_mode],
        "consume": queue.is_consuming,
        "partition": "default",
        "playlist": view.versions.version,
        "playlistlength": len(queue.entries),
        "mixrampdb": 0,
        "state": _STATE_NAMES[view.state],
        "xfade": round(session.services.settings.crossfade_seconds) or None,
        "updating_db": session.server.update_job_id,
    }
    return [format_pairs(pairs | _describe_current_entry(view, status.output))]


@COMMANDS.register_command("currentsong", is_quick=True)
def report_current_song(session: Session) -> list[str]:
    view = session.get_view()
    index = view.current_index
    return [] if index is None else [session.format_entry(view.entries, index)]


@COMMANDS.register_command("stats")
def report_statistics(session: Session) -> list[str]:
    table = session.server.get_database().table
    indices = table.find_indices(Conjunction(()))

    def count_values(tag: str) -> int:
        return sum(bool(value) for (value,) in table.list_values(indices, [tag]))

    pairs = {
        "uptime": int(time.time() - session.server.start_time),
        "playtime": int(session.server.listened_seconds),
        "artists": count_values("Artist"),
        "albums": count_values("Album"),
        "songs": len(indices),
        "db_playtime": int(table.durations.sum()),
        "db_update": int(table.added_times.max(initial=0)),
    }
    return [format_pairs(pairs)]


@COMMANDS.register_command("replay_gain_status", is_quick=True)
def report_replay_gain(session: Session) -> list[str]:
    return [f"replay_gain_mode: {'auto' if session.services.settings.even_loudness else 'off'}\n"]


@COMMANDS.register_command("decoders", is_quick=True)
def list_decoders(session: Session) -> list[str]:
    return ["plugin: ffmpeg\n", *(f"suffix: {suffix[1:]}\n" for suffix in AUDIO_SUFFIXES)]


@COMMANDS.register_command("urlhandlers", is_quick=True)
def list_url_handlers(session: Session) -> None:
    """There are none: Oddly plays no streams."""


def _describe_current_entry(view: QueueView, output: OutputFormat | None) -> dict[str, object]:
    if (index := view.current_index) is None:
        return {}
    entries = view.entries
    track = entries[index].track
    pairs: dict[str, object] = {"song": index, "songid": entries[index].id}
    if view.state != "stopped":
        pairs |= {
            "time": f"{view.position_seconds:.0f}:{track.duration:.0f}",
            "elapsed": f"{view.position_seconds:.3f}",
            "bitrate": track.bitrate,
            "duration": f"{track.duration:.3f}",
            "audio": _format_audio(output, track.samplerate),
        }
    if (next_index := view.queue.get_next_index(view.queue.index)) is not None:
        next_index = view.get_index(next_index)
        pairs |= {"nextsong": next_index, "nextsongid": entries[next_index].id}
    return pairs


def _format_audio(output: OutputFormat | None, track_rate: int) -> str | None:
    """Rate, bits and channels, where "f" is floating point. `track_rate` serves before playback."""
    if output:
        return f"{output.sample_rate}:{output.bit_depth or 'f'}:2"
    return f"{track_rate}:f:2" if track_rate else None
