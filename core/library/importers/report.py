"""The outcome of an import. The field names are the keys of `oddly import --json`."""

from typing import Literal

from msgspec import Struct

from oddly.core.text import format_count

# "kept": edited, renamed or deleted in Oddly since it was imported, and so left alone.
type PlaylistStatus = Literal["created", "updated", "unchanged", "kept", "skipped"]


class PlaylistReport(Struct):
    name: str
    status: PlaylistStatus
    matched: int
    unmatched: int
    reason: str = ""


class ImportReport(Struct):
    """The counts of ratings, plays, skips and added dates are what this import changes."""

    source: str
    path: str
    dry_run: bool
    tracks: int = 0
    matched: int = 0
    matched_by_tags: int = 0
    unmatched: list[str] = []  # Also those that are only in playlists.
    rating_scale: float = 5
    ratings: int = 0
    ratings_kept: int = 0  # Tracks that were rated in Oddly, and differently.
    plays: int = 0
    skips: int = 0
    added_dates: int = 0
    playlists: list[PlaylistReport] = []
    notes: list[str] = []

    def format_summary(self) -> list[tuple[str, str]]:
        """Return labels and values, without `unmatched`."""
        matched = f"{self.matched:,} of {format_count(self.tracks, 'track')}"
        by_tags = f", {self.matched_by_tags:,} by tags and length" * bool(self.matched_by_tags)
        scale = f", with {self.rating_scale:g} as five stars" * bool(self.ratings)
        kept = f"; kept {self.ratings_kept:,} made in Oddly" * bool(self.ratings_kept)
        return [
            ("Matched", matched + by_tags),
            ("Ratings", f"{self.ratings:,} new{scale}{kept}"),
            ("Plays", f"{self.plays:,} new, and {format_count(self.skips, 'skip')}"),
            ("Added dates", f"{self.added_dates:,} moved earlier"),
            *(("Playlist", _format_playlist(playlist)) for playlist in self.playlists),
            *(("Note", note) for note in self.notes),
        ]


def _format_playlist(playlist: PlaylistReport) -> str:
    total = format_count(playlist.matched + playlist.unmatched, "track")
    detail = playlist.reason or f"{playlist.matched:,} of {total}"
    return f"{playlist.name}: {playlist.status}, {detail}"
