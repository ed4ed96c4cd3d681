"""Filling missing tags from the names of a file and its directories."""

import re
from pathlib import PurePath

from oddly.core.library.artists import parse_credits
from oddly.core.library.disc_names import split_disc_suffix
from oddly.core.library.tags.values import join_values, parse_position
from oddly.core.library.track import Track, unescape_path

_NUMBERED_NAME = re.compile(
    r"""(?:(?P<artist>\D.*?)\ -\ (?:.*\ -\ )?(?=\d\d\ -\ ))?
    (?:(?P<disc>\d)-)?(?P<number>[A-H]\d{1,2}|\d{1,3})
    # A space alone must follow two digits, and does not delimit a number in "50 Cent - Title".
    (?:\s*[-._)]\s+|[-._)](?!\d)|(?<=0\d)\s+|(?<=\d\d)\s+(?!.*\ -\ ))
    (?P<rest>\S.*)""",
    re.VERBOSE,
)


def fill_from_path(track: Track) -> Track:
    """Fill empty fields from a path such as "Artist/Album/CD2/03 - Title.mp3".

    A disc number in the path also replaces a tagged 1, which rippers write for every disc.
    """
    path = PurePath(unescape_path(track.relative_path))
    directories = [join_values([name]) for name in path.parts[:-1]]
    title, artist, disc, number = join_values([path.stem]), "", 0, 0
    if track.start is not None:  # The file is named after the album, not after the track.
        disc = split_disc_suffix(title)[1]
    elif match := _NUMBERED_NAME.fullmatch(title):
        side, number = parse_position(match["number"])
        title, disc = match["rest"], int(match["disc"] or side)
        artist = "" if track.title else match["artist"] or ""
        if number > 100 and number % 100 == track.track_number:  # "203" is disc 2, track 3.
            disc = number // 100
    if " - " in title and not (track.title or artist):
        artist, title = title.split(" - ", 1)
    if directories:
        name, directory_disc = split_disc_suffix(directories.pop())
        directories += [name] if name else []
        disc = directory_disc or disc
    album, album_disc = split_disc_suffix(track.album)
    tagged_disc = max(album_disc, track.disc)
    is_untagged = not (track.title or track.artist or track.album)
    directory_artist = directories[-2] if is_untagged and len(directories) > 1 else ""
    return track._replace(
        title=track.title or title,
        artist=track.artist or artist or directory_artist,
        # `group_albums` decides from all directories whether their names are artists.
        credits=track.credits or ("" if track.artist else parse_credits(artist)),
        album=album or track.album or (directories[-1] if directories and is_untagged else ""),
        disc=tagged_disc if tagged_disc > 1 else disc or tagged_disc,
        track_number=track.track_number or number,
    )
