"""Commands that concern only the connection."""

import hmac

from oddly.core.adapters.mpd.arguments import parse_integer
from oddly.core.adapters.mpd.command_table import CommandTable
from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.adapters.mpd.formatting import SongFormatter
from oddly.core.adapters.mpd.idle_tracker import SUBSYSTEMS
from oddly.core.adapters.mpd.session import Session
from oddly.core.adapters.mpd.tags import TAG_READERS, parse_tag

MIN_BINARY_LIMIT_BYTES = 64
MAX_BINARY_LIMIT_BYTES = (8 << 20) - 4096

COMMANDS = CommandTable()


@COMMANDS.register_command("ping", is_quick=True, is_public=True)
def answer_ping(session: Session) -> None:
    pass


@COMMANDS.register_command("close", is_quick=True, is_public=True)
def close_connection(session: Session) -> None:
    session.is_closing = True


@COMMANDS.register_command("password", is_quick=True, is_public=True)
def check_password(session: Session, password: str) -> None:
    expected = session.services.settings.mpd.password
    if not (expected and hmac.compare_digest(password.encode(), expected.encode())):
        raise AckError("incorrect password", AckCode.PASSWORD)
    session.is_authorised = True


@COMMANDS.register_command("binarylimit", is_quick=True, is_public=True)
def set_binary_limit(session: Session, size: str) -> None:
    session.binary_limit_bytes = parse_integer(size, MIN_BINARY_LIMIT_BYTES, MAX_BINARY_LIMIT_BYTES)


@COMMANDS.register_command("tagtypes", is_quick=True, is_public=True)
def edit_tag_types(session: Session, *arguments: str) -> list[str] | None:
    tags = set(session.formatter.tags)
    match arguments:
        case []:
            return [f"tagtype: {tag}\n" for tag in session.formatter.tags]
        case ["all"]:
            tags = set(TAG_READERS)
        case ["clear"]:
            tags = set()
        case ["enable", *names] if names:
            tags |= set(map(parse_tag, names))
        case ["disable", *names] if names:
            tags -= set(map(parse_tag, names))
        case _:
            raise AckError("Expected all, clear, enable TAG... or disable TAG...")
    session.formatter = SongFormatter([tag for tag in TAG_READERS if tag in tags])
    return None


@COMMANDS.register_command("idle", is_quick=True)
def start_idle(session: Session, *names: str) -> None:
    subsystems = {name.lower() for name in names or SUBSYSTEMS}
    if unknown := subsystems.difference(SUBSYSTEMS):
        raise AckError(f"Unrecognised idle event: {min(unknown)}")
    session.awaited_subsystems = subsystems
