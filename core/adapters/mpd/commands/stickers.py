"""The `sticker` command."""

import operator
from collections.abc import Callable, Mapping

from oddly.core.adapters.mpd.command_table import CommandTable
from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.adapters.mpd.session import Session
from oddly.core.adapters.mpd.tags import MAX_VALUE_LENGTH

_COMPARISONS = {"=": operator.eq, "<": operator.lt, ">": operator.gt}

COMMANDS = CommandTable()


@COMMANDS.register_command("sticker")
def run_sticker_action(
    session: Session, action: str, domain: str, uri: str, *arguments: str
) -> list[str] | None:
    if domain != "song":
        raise AckError(f"Unknown sticker domain: {domain}")
    match action, *arguments:
        case ["list"]:
            stickers = _get_stickers(session, uri)
            return [_format_sticker(name, stickers) for name in sorted(stickers)]
        case "get", name:
            return [_format_sticker(name, _get_stickers(session, uri))]
        case "find", name:
            return _find_stickers(session, uri, name, lambda value: True)
        case "find", name, symbol, operand if symbol in _COMPARISONS:
            return _find_stickers(session, uri, name, lambda v: _COMPARISONS[symbol](v, operand))
        case "set", name, value:
            if len(name + value) > MAX_VALUE_LENGTH:
                raise AckError(f"The sticker is over the limit of {MAX_VALUE_LENGTH} characters")
            track = session.server.get_database().get_track(uri)
            session.services.stickers.set_sticker(track, name, value)
        case "delete", *names if len(names) <= 1:
            stickers = _get_stickers(session, uri)
            if not (deleted_names := stickers.keys() & (names or stickers)):
                raise AckError("no such sticker", AckCode.NOT_FOUND)
            track = session.server.get_database().get_track(uri)
            session.services.stickers.delete_stickers(track, deleted_names)
        case _:
            raise AckError(f"Bad arguments for sticker {action}")
    session.server.report_change("sticker")
    return None


def _get_stickers(session: Session, uri: str) -> Mapping[str, str]:
    return session.services.stickers.get_stickers(session.server.get_database().get_track(uri))


def _format_sticker(name: str, stickers: Mapping[str, str]) -> str:
    if name not in stickers:
        raise AckError("no such sticker", AckCode.NOT_FOUND)
    return f"sticker: {name}={stickers[name]}\n"


def _find_stickers(
    session: Session, uri: str, name: str, is_match: Callable[[str], bool]
) -> list[str]:
    values = session.services.stickers.find_values(name)
    return [
        f"file: {session.server.uris.get_uri(track)}\nsticker: {name}={values[track.id]}\n"
        for track in session.server.get_database().iterate_tracks(uri)
        if track.id in values and is_match(values[track.id])
    ]
