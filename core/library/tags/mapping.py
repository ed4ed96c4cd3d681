"""Filling a track's fields from its file's tags."""

from oddly.core.library.artists import VARIOUS_ARTISTS, parse_credits
from oddly.core.library.tags.fields import FileTags
from oddly.core.library.tags.legacy_text import LegacyTextDecoder
from oddly.core.library.tags.rating import read_rating
from oddly.core.library.tags.replay_gain import read_replay_gain
from oddly.core.library.tags.values import (
    MAX_TAG_LENGTH,
    get_year,
    join_values,
    normalise_key,
    parse_bpm,
    parse_date,
    parse_position,
)
from oddly.core.library.track import Track

TEXT_FIELDS = (
    *("title", "artist", "album", "album_artist", "composer", "genre"),
    *("artist_sort", "album_artist_sort", "album_sort", "composer_sort"),
)


def fill_from_tags(track: Track, tags: FileTags, legacy_encoding: str | None) -> Track:
    """Overwrite the fields of `track` for which `tags` have a value.

    `legacy_encoding` is the code page of text that is declared as Latin-1.
    """
    raw_values = {
        field: [value[: 4 * MAX_TAG_LENGTH] for value in tags.get_values(field)[:MAX_TAG_LENGTH]]
        for field in TEXT_FIELDS
    }
    decoder = LegacyTextDecoder(
        (value for values in raw_values.values() for value in values), legacy_encoding
    )
    fields: dict[str, object] = {
        field: text
        for field, values in raw_values.items()
        if values and (text := join_values(map(decoder.decode, values)))
    }
    date = tags.parse_first("date", lambda text: parse_date(text) or None) or 0
    original_date = tags.parse_first("original_date", lambda text: parse_date(text) or None) or 0
    side, track_number = tags.parse_first("track", _parse_nonzero_position) or (0, 0)
    _, disc = tags.parse_first("disc", _parse_nonzero_position) or (0, 0)
    original_year = get_year(original_date) or track.original_year
    optional_fields = {
        "year": get_year(date) or get_year(original_date),
        "original_year": original_year,
        "release_date": original_date or (0 if original_year else date),
        "disc": disc or side,
        "track_number": track_number,
        "tagged_bpm": tags.parse_first("bpm", parse_bpm),
        "tagged_key": tags.parse_first("key", normalise_key),
        "tagged_rating": read_rating(tags),
        "has_legacy_text": decoder.needs_encoding(),
    }
    fields |= {name: value for name, value in optional_fields.items() if value}
    replay_gain = read_replay_gain(tags)
    if replay_gain.track_gain is not None:
        fields |= {"track_gain": replay_gain.track_gain, "track_peak": replay_gain.track_peak}
    if replay_gain.album_gain is not None:
        fields |= {"album_gain": replay_gain.album_gain, "album_peak": replay_gain.album_peak}
    if "artist" in fields:
        fields["credits"] = parse_credits(str(fields["artist"]))
    is_compilation = tags.get_values("compilation")[:1] in (["1"], ["True"], ["true"], ["yes"])
    if is_compilation and not track.album_artist:
        fields.setdefault("album_artist", VARIOUS_ARTISTS)
    return track._replace(**fields)  # type: ignore[arg-type]


def _parse_nonzero_position(text: str) -> tuple[int, int] | None:
    position = parse_position(text)
    return position if any(position) else None
