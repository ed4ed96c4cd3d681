"""Runs a request, which is one command or a command list, and produces its response."""

import logging
from collections.abc import Iterable, Iterator

from oddly.core.adapters.mpd.command_table import CommandTable
from oddly.core.adapters.mpd.commands import (
    client,
    database,
    outputs,
    pictures,
    queue,
    status,
    stickers,
    stored_playlists,
    transport,
)
from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.adapters.mpd.formatting import format_ack
from oddly.core.adapters.mpd.session import Session
from oddly.core.adapters.mpd.tokeniser import tokenise_line
from oddly.core.errors import OddlyError, format_error
from oddly.core.services.stickers import StickerValueError

log = logging.getLogger(__name__)

COMMANDS = CommandTable()
for _group in (
    *(client, database, outputs, pictures, queue),
    *(status, stickers, stored_playlists, transport),
):
    COMMANDS.update(_group.COMMANDS)


@COMMANDS.register_command("commands", is_quick=True, is_public=True)
def list_allowed_commands(session: Session) -> list[str]:
    return [f"command: {name}\n" for name in sorted(COMMANDS) if _is_allowed(session, name)]


@COMMANDS.register_command("notcommands", is_quick=True, is_public=True)
def list_denied_commands(session: Session) -> list[str]:
    return [f"command: {name}\n" for name in sorted(COMMANDS) if not _is_allowed(session, name)]


def is_quick_line(line: bytes) -> bool:
    """Whether `line`, which is not blank, may run on the event loop."""
    command = COMMANDS.get(line.split(maxsplit=1)[0].decode(errors="replace"))
    return command is not None and command.is_quick


def run_request(session: Session, lines: Iterable[bytes], separator: str) -> Iterator[str | bytes]:
    """Yield the response, with `separator` after each command. Stops at the first error."""
    for list_index, line in enumerate(lines):
        name = ""
        try:
            word, *arguments = tokenise_line(_decode_line(line))
            if not (command := COMMANDS.get(word)):
                raise AckError(f'unknown command "{word}"', AckCode.UNKNOWN)
            name = word
            if not _is_allowed(session, name):
                raise AckError(f'you don\'t have permission for "{name}"', AckCode.PERMISSION)
            if len(arguments) not in command.argument_counts:
                raise AckError(f'wrong number of arguments for "{name}"')
            yield from command.handler(session, *arguments) or ()
        except Exception as error:  # noqa: BLE001  # The client always gets an answer.
            yield format_ack(_translate_error(error), list_index, name)
            return
        if session.is_closing or session.awaited_subsystems is not None:
            return
        yield separator
    yield "OK\n"


def _is_allowed(session: Session, name: str) -> bool:
    return session.is_authorised or COMMANDS[name].is_public


def _decode_line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError as error:
        raise AckError(f"Invalid UTF-8 at byte {error.start}") from None


def _translate_error(error: Exception) -> AckError:
    if isinstance(error, AckError):
        return error
    if isinstance(error, StickerValueError):
        return AckError(str(error))
    if isinstance(error, OddlyError | OSError):
        return AckError(format_error(error), AckCode.SYSTEM)
    log.error("an MPD command failed", exc_info=error)
    return AckError("Internal error: see Oddly's log file", AckCode.SYSTEM)
