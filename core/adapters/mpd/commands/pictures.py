"""Commands that send a track's cover in chunks."""

from pathlib import Path

from oddly.core.adapters.mpd.arguments import parse_integer
from oddly.core.adapters.mpd.command_table import CommandTable
from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.adapters.mpd.session import Session

COMMANDS = CommandTable()


@COMMANDS.register_command("albumart")
def send_album_art(session: Session, uri: str, offset: str) -> list[str | bytes]:
    if not (response := send_picture(session, uri, offset)):
        raise AckError(f"No cover exists for {uri}", AckCode.NOT_FOUND)
    return response


@COMMANDS.register_command("readpicture")
def send_picture(session: Session, uri: str, offset: str) -> list[str | bytes]:
    """Both commands send the cover that Oddly displays, whether it is embedded or a file."""
    from oddly.core.library.covers import find_cover  # Pillow and mutagen take 5 MB.

    start = parse_integer(offset)
    picture = session.current_picture
    if not (start and picture and picture[0] == uri):
        cover = find_cover(session.server.get_database().get_track(uri))
        if cover is None:
            return []
        picture = uri, cover.read_bytes() if isinstance(cover, Path) else cover
    data = picture[1]
    if start > len(data):
        raise AckError(f"Offset {start} is past the picture's {len(data)} bytes")
    chunk = data[start : start + session.binary_limit_bytes]
    session.current_picture = picture if start + len(chunk) < len(data) else None
    return [f"size: {len(data)}\nbinary: {len(chunk)}\n", chunk, "\n"]
