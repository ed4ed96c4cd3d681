"""Commands that control playback, the volume and the modes."""

import random

from oddly.core.adapters.mpd.arguments import (
    parse_boolean,
    parse_entry_index,
    parse_index,
    parse_integer,
    parse_seconds,
)
from oddly.core.adapters.mpd.command_table import CommandTable
from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.adapters.mpd.session import Session
from oddly.core.services.positional_queue import QueueView, SingleMode

_SINGLE_MODES: dict[str, SingleMode] = {"0": "off", "1": "on", "oneshot": "oneshot"}

COMMANDS = CommandTable()


@COMMANDS.register_command("play", is_quick=True)
def play_index(session: Session, index: str = "-1") -> None:
    view = session.get_view()
    if index == "-1":
        _resume_playback(session, view)
    else:
        _play_index(session, view, parse_index(index, len(view.entries)))


@COMMANDS.register_command("playid", is_quick=True)
def play_id(session: Session, entry_id: str = "-1") -> None:
    view = session.get_view()
    if entry_id == "-1":
        _resume_playback(session, view)
    else:
        _play_index(session, view, parse_entry_index(entry_id, view))


@COMMANDS.register_command("pause", is_quick=True)
def set_paused(session: Session, is_paused: str | None = None) -> None:
    state, playback = session.get_view().state, session.services.playback
    pauses = state == "playing" if is_paused is None else parse_boolean(is_paused)
    if state != "stopped":
        (playback.pause if pauses else playback.resume)()


@COMMANDS.register_command("stop", is_quick=True)
def stop_playback(session: Session) -> None:
    if session.get_view().state != "stopped":
        session.services.playback.stop()


@COMMANDS.register_command("next", is_quick=True)
def play_next(session: Session) -> None:
    view = _require_playback(session)
    if view.queue.repeat == "one" and not (view.queue.upcoming_count or view.queue.is_consuming):
        session.services.playback.play_entry(view.queue.entries[0].id)
    else:
        session.services.playback.skip_to_next()


@COMMANDS.register_command("previous", is_quick=True)
def play_previous(session: Session) -> None:
    view = _require_playback(session)
    index = view.queue.index - 1
    entry = view.queue.entries[index if view.is_repeating else max(index, 0)]
    session.services.playback.play_entry(entry.id)


@COMMANDS.register_command("seek", is_quick=True)
def seek_index(session: Session, index: str, seconds: str) -> None:
    view = session.get_view()
    _seek_index(session, view, parse_index(index, len(view.entries)), parse_seconds(seconds))


@COMMANDS.register_command("seekid", is_quick=True)
def seek_id(session: Session, entry_id: str, seconds: str) -> None:
    view, position_seconds = session.get_view(), parse_seconds(seconds)
    _seek_index(session, view, parse_entry_index(entry_id, view), position_seconds)


@COMMANDS.register_command("seekcur", is_quick=True)
def seek_current(session: Session, seconds: str) -> None:
    value, playback = parse_seconds(seconds, is_signed=True), session.services.playback
    _require_playback(session)
    (playback.seek_by if seconds[0] in "+-" else playback.seek_to)(value)


@COMMANDS.register_command("setvol", is_quick=True)
def set_volume(session: Session, volume: str) -> None:
    session.services.playback.set_volume(parse_integer(volume, 0, 100))


@COMMANDS.register_command("volume", is_quick=True)
def change_volume(session: Session, offset: str) -> None:
    session.services.playback.change_volume(parse_integer(offset, -100, 100))


@COMMANDS.register_command("getvol", is_quick=True)
def report_volume(session: Session) -> list[str]:
    return [f"volume: {session.services.playback.get_status().volume}\n"]


@COMMANDS.register_command("random")
def set_random(session: Session, is_enabled: str) -> None:
    session.services.positional_queue.set_random(parse_boolean(is_enabled))


@COMMANDS.register_command("repeat", is_quick=True)
def set_repeat(session: Session, is_enabled: str) -> None:
    single_mode = session.get_view().single_mode
    session.services.positional_queue.set_modes(parse_boolean(is_enabled), single_mode)


@COMMANDS.register_command("single", is_quick=True)
def set_single(session: Session, mode: str) -> None:
    if mode not in _SINGLE_MODES:
        raise AckError(f"Expected 0, 1 or oneshot: {mode}")
    is_repeating = session.get_view().is_repeating
    session.services.positional_queue.set_modes(is_repeating, _SINGLE_MODES[mode])


@COMMANDS.register_command("consume", is_quick=True)
def set_consume(session: Session, is_enabled: str) -> None:
    session.services.positional_queue.set_consuming(parse_boolean(is_enabled))


def _require_playback(session: Session) -> QueueView:
    if (view := session.get_view()).state == "stopped":
        raise AckError("Not playing", AckCode.PLAYER_STATE)
    return view


def _resume_playback(session: Session, view: QueueView) -> None:
    """With an empty queue and the auto-queue on, the service starts an automatic mix."""
    if view.entries and not view.current:
        index = random.randrange(len(view.entries)) if view.queue.is_shuffled else 0
        _play_index(session, view, index)
    elif view.current or session.services.auto_queue.is_enabled:
        session.services.playback.resume()


def _play_index(session: Session, view: QueueView, index: int) -> None:
    session.services.positional_queue.play_entry(view.entries[index].id)


def _seek_index(session: Session, view: QueueView, index: int, position_seconds: float) -> None:
    if index != view.current_index or view.state == "stopped":
        session.services.positional_queue.load_entry(
            view.entries[index].id, "paused" if view.state == "paused" else "playing"
        )
    session.services.playback.seek_to(position_seconds)
