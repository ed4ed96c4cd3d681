"""The notice about tags in an undeclared code page. Importing this loads no tag reader."""

from collections.abc import Iterable

from oddly.core.library.track import Track
from oddly.core.text import format_count, sanitise_text


def describe_legacy_text(tracks: Iterable[Track]) -> str:
    """Return a sentence with the cause and the setting, or "" if no track `has_legacy_text`."""
    affected = [track for track in tracks if track.has_legacy_text]
    if not affected:
        return ""
    return (
        f"Tags that claim Latin-1 seem to be in another code page in "
        f"{format_count(len(affected), 'track')}, such as {sanitise_text(affected[0].path)}. "
        'Set legacy_tag_encoding in settings.toml to that code page, such as "cp1251", and rescan.'
    )
