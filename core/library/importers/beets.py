"""beets: added dates, and the ratings and counts in flexible attributes. It has no playlists."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from oddly.core.library.importers.records import (
    ImportedLibrary,
    ImportedTrack,
    SourceFormatError,
    parse_amount,
    parse_count,
    parse_text,
    parse_time,
)
from oddly.core.library.importers.source_files import get_config_directory, open_database
from oddly.core.library.text_files import MAX_SIDECAR_BYTES, read_text
from oddly.core.text import format_count

# `rating` has no fixed scale. It is taken to be the smallest of these that holds every value.
RATING_SCALES = 1, 5, 10, 100
ITUNES_RATING_SCALE = 100
# These count the same plays, so the largest is used rather than their sum.
_PLAY_COUNT_KEYS = "play_count", "lastfm_play_count", "listenbrainz_play_count"


def find_library() -> Path | None:
    path = _read_path_setting(_get_beets_directory(), "library", "library.db")
    return path if path.is_file() else None


def read_library(path: Path) -> ImportedLibrary:
    if path.is_dir():
        path = _read_path_setting(path, "library", "library.db")
    attributes: dict[object, dict[str, object]] = defaultdict(dict)
    with open_database(path, "a beets library") as database:
        query = "SELECT id, path, title, artist, album, length, added FROM items"
        items = database.execute(query).fetchall()
        query = "SELECT entity_id, key, value FROM item_attributes"
        for item_id, key, value in database.execute(query):
            attributes[item_id][key] = value
    ratings = {item[0]: parse_amount(attributes[item[0]].get("rating")) for item in items}
    computed_ids = [key for key, rating in ratings.items() if _is_computed(rating, attributes[key])]
    ratings |= dict.fromkeys(computed_ids, 0.0)
    highest = max(ratings.values(), default=0)
    scale = next((scale for scale in RATING_SCALES if highest <= scale), RATING_SCALES[-1])
    tracks = []
    for item_id, location, title, artist, album, length, added in items:
        values = attributes[item_id]
        itunes_rating = parse_amount(values.get("itunes_rating")) * scale / ITUNES_RATING_SCALE
        tracks.append(
            ImportedTrack(
                parse_text(location),
                parse_text(title),
                parse_text(artist),
                parse_text(album),
                parse_amount(length),
                rating=ratings[item_id] or itunes_rating,
                play_count=max(parse_count(values.get(key)) for key in _PLAY_COUNT_KEYS),
                skip_count=parse_count(values.get("skip_count")),
                last_played=parse_time(values.get("last_played")),
                added=parse_time(added),
            )
        )
    notes = [f"beets has no fixed rating scale; its highest rating is {highest:g}"] * bool(highest)
    if computed_ids:
        notes.append(f"left out {format_count(len(computed_ids), 'rating')} computed by mpdstats")
    has_own_config = path.with_name("config.yaml").is_file()
    config_directory = path.parent if has_own_config else _get_beets_directory()
    music_directory = _read_path_setting(config_directory, "directory", "~/Music")
    return ImportedLibrary(music_directory, tracks, [], scale, notes)


def _is_computed(rating: float, attributes: Mapping[str, object]) -> bool:
    """mpdstats writes `last_started`, and a `rating` from 0 to 1 that is rarely a round number."""
    return 0 < rating < 1 and ("last_started" in attributes or round(rating, 1) != rating)


def _get_beets_directory() -> Path:
    return Path(os.environ.get("BEETSDIR") or get_config_directory() / "beets").expanduser()


def _read_path_setting(directory: Path, key: str, default: str) -> Path:
    """Return `key` from the `config.yaml` in `directory`, against which it is resolved.

    As in beets, the files in its `include` list override it, and the last prevails.
    """
    config = _read_config(directory / "config.yaml")
    includes = config.get("include")
    for name in includes if isinstance(includes, list) else ():
        config |= _read_config(directory / os.path.expanduser(parse_text(name)))
    return directory / os.path.expanduser(parse_text(config.get(key)) or default)


def _read_config(path: Path) -> dict[str, object]:
    if not path.is_file():
        return {}
    import yaml

    try:
        config = yaml.load(read_text(path, MAX_SIDECAR_BYTES), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise SourceFormatError(path, "YAML", " ".join(str(error).split())) from error
    return config if isinstance(config, dict) else {}
