"""`scrobbling/SERVICE.json`, one account, and `scrobbling/SERVICE.jsonl`, its unsent listens."""

from msgspec import Struct, field


class Account(Struct, frozen=True):
    """`token` is ListenBrainz's user token or Last.fm's session key."""

    url: str = field(name="url")
    token: str = field(name="token")
    user_name: str = field(name="user", default="")
    api_key: str = field(name="api_key", default="")
    api_secret: str = field(name="api_secret", default="")
    login_time: float = field(name="logged_in", default=0.0)  # Unix time.
    last_error: str = field(name="error", default="")
    version: int = field(name="format", default=1)

    def __repr__(self) -> str:
        return f"Account({self.url!r}, {self.user_name!r})"  # Without the credentials.


class Listen(Struct, frozen=True):
    """Unknown values are "" or 0."""

    started_at: int = field(name="time")  # Unix time.
    artist: str = field(name="artist")
    title: str = field(name="title")
    album: str = field(name="album", default="")
    album_artist: str = field(name="album_artist", default="")
    track_number: int = field(name="track", default=0)
    duration_seconds: int = field(name="duration", default=0)
