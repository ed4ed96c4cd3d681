import pytest

from oddly.core.services.container import Services
from oddly.core.settings import MAX_FILE_BYTES, SettingsError, get_settings_path
from oddly.core.store.paths import AppPaths


def load_settings(directory, text, encoding="utf-8"):
    paths = AppPaths.from_directory(directory)
    get_settings_path(paths).write_bytes(text.encode(encoding))
    return Services(paths).settings


def test_a_byte_order_mark_and_crlf_are_accepted(tmp_path):
    text = 'wander = 1\r\nexclude = "genre:noël"\r\nlegacy_tag_encoding = "cp1251"\r\n'
    settings = load_settings(tmp_path, text, "utf-8-sig")
    assert (settings.wander, settings.exclude, settings.auto_queue) == (1, "genre:noël", True)
    assert settings.legacy_tag_encoding == "cp1251"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wander = 1\ntheme = dark", "line 2"),
        ("wandr = 1", "unknown setting 'wandr'; did you mean 'wander'"),
        ("wander = 2", "'wander' must be a number from 0 to 1, not 2"),
        ("wander = true", "'wander' must be a number"),
        ("wander = nan", "'wander' must be a number"),
        (f"wander = 1{'0' * 400}", "'wander' must be a number"),
        ("ask_every = 1.5", "'ask_every' must be a whole number"),
        ('auto_queue = "no"', "'auto_queue' must be true or false"),
        ('on_song_change = "notify-send"', "'on_song_change' must be a list"),
        ("[keys]\nplayer.next = 1", "'keys' must be a table of texts"),
        ('exclude = "year:soon"', "'exclude': 'year:' takes"),
        ('legacy_tag_encoding = "base64"', "'legacy_tag_encoding' must be a code page"),
        ('legacy_tag_encoding = "cp12"', "'legacy_tag_encoding' must be a code page"),
        ("theme = " + "[" * 5000, "settings.toml"),
        ("#" * (MAX_FILE_BYTES + 1), "over the limit of 1 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_line_or_the_key(tmp_path, text, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(tmp_path, text)
