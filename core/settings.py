"""The settings, their defaults, and reading them from `settings.toml`."""

import difflib
import tomllib
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from typing import Annotated, Any, get_args, get_type_hints

import msgspec
from msgspec import Meta

from oddly.core.audio.effect_parameters import (
    FLAT_GAINS,
    MAX_BAND_GAIN_DB,
    MAX_SPEED,
    MIN_SPEED,
    PRESETS,
)
from oddly.core.errors import OddlyError
from oddly.core.store.listen_address import parse_listen_address
from oddly.core.store.paths import AppPaths

MAX_FILE_BYTES = 2**20

# Each description completes the error message "'NAME' must be ...".
_Boolean = Annotated[bool, Meta(description="true or false")]
_Text = Annotated[str, Meta(description="text in quotes")]
_TextList = Annotated[list[str], Meta(description="a list of texts in quotes")]
_TextTable = Annotated[dict[str, str], Meta(description="a table of texts in quotes")]
_Equaliser = Annotated[
    Annotated[str, Meta(pattern=rf"^({'|'.join(PRESETS)})\Z")]
    | Annotated[
        tuple[Annotated[float, Meta(ge=-MAX_BAND_GAIN_DB, le=MAX_BAND_GAIN_DB)], ...],
        Meta(min_length=len(FLAT_GAINS), max_length=len(FLAT_GAINS)),
    ],
    Meta(
        description=f"a list of {len(FLAT_GAINS)} gains from -{MAX_BAND_GAIN_DB} to "
        f"{MAX_BAND_GAIN_DB}, or one of {', '.join(PRESETS)}"
    ),
]


def _constrain_range(noun: str, minimum: float, maximum: float) -> Meta:
    return Meta(ge=minimum, le=maximum, description=f"a {noun} from {minimum:g} to {maximum:g}")


@dataclass(frozen=True)
class MpdSettings:
    listen: _Text = ""
    password: _Text = field(default="", repr=False)


@dataclass(frozen=True)
class Settings:
    """The attribute names are the file's keys. `docs/settings.md` describes each."""

    theme: _Text = "oddly-dark"
    columns: _TextList = field(default_factory=list)
    auto_queue: _Boolean = True
    wander: Annotated[float, _constrain_range("number", 0, 1)] = 0.5
    exclude: _Text = ""
    crossfade_seconds: Annotated[float, _constrain_range("number", 0, 20)] = 4.0
    even_loudness: _Boolean = True
    equaliser: _Equaliser = "off"
    speech_speed: Annotated[float, _constrain_range("number", MIN_SPEED, MAX_SPEED)] = 1.0
    output_device: _Text = ""
    ask_every: Annotated[int, _constrain_range("whole number", 0, 1000)] = 4
    legacy_tag_encoding: _Text = ""
    on_song_change: _TextList = field(default_factory=list)
    keys: _TextTable = field(default_factory=dict)
    colours: _TextTable = field(default_factory=dict)
    mpd: MpdSettings = MpdSettings()


class SettingsError(OddlyError):
    def __init__(self, paths: AppPaths, message: str) -> None:
        super().__init__(f"{get_settings_path(paths)}: {message}")


def get_settings_path(paths: AppPaths) -> Path:
    return paths.config / "settings.toml"


def format_suggestion(name: str, known_names: list[str]) -> str:
    """Return the suffix for an error about the unknown `name`: the closest known name, if any."""
    matches = difflib.get_close_matches(name, known_names, n=1)
    return f"; did you mean '{matches[0]}'?" if matches else ""


def read_settings(paths: AppPaths) -> Settings:
    """Return the defaults if there is no file. Raise SettingsError naming the line or the key."""
    values = _parse_file(paths)
    if isinstance(keys := values.get("keys"), dict):
        values["keys"] = _flatten_dotted_keys(keys)
    settings = _convert_table(paths, Settings, values)
    if settings.mpd.listen:
        try:
            parse_listen_address(settings.mpd.listen, has_password=bool(settings.mpd.password))
        except OddlyError as error:
            raise SettingsError(paths, f"'mpd.listen': {error}") from error
    if (encoding := settings.legacy_tag_encoding) and not _is_text_encoding(encoding):
        message = f"'legacy_tag_encoding' must be a code page such as \"cp1251\", not {encoding!r}"
        raise SettingsError(paths, message)
    return settings


def _convert_table[Table](
    paths: AppPaths, table_type: type[Table], values: dict[str, Any], prefix: str = ""
) -> Table:
    """`table_type` is a dataclass. `prefix` precedes each key's name in errors."""
    types = get_type_hints(table_type, include_extras=True)
    for name, value in values.items():
        if name not in types:
            suggestion = format_suggestion(name, list(types))
            raise SettingsError(paths, f"unknown setting '{prefix}{name}'{suggestion}")
        if is_dataclass(types[name]):
            if not isinstance(value, dict):
                raise SettingsError(paths, f"'{name}' must be a table, not {value!r:.80}")
            values[name] = _convert_table(paths, types[name], value, f"{name}.")
            continue
        try:
            values[name] = msgspec.convert(value, types[name])
        except msgspec.ValidationError as error:
            expected = get_args(types[name])[1].description
            actual = "" if name == "password" else f", not {value!r:.80}"
            raise SettingsError(paths, f"'{prefix}{name}' must be {expected}{actual}") from error
    return table_type(**values)


def _parse_file(paths: AppPaths) -> dict[str, Any]:
    try:
        with get_settings_path(paths).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise SettingsError(paths, f"the file is over the limit of {MAX_FILE_BYTES >> 20} MB")
        return tomllib.loads(content.decode("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError as error:
        raise SettingsError(paths, "save this file as UTF-8") from error
    except (ValueError, RecursionError, OSError) as error:
        raise SettingsError(paths, str(error)) from error


def _flatten_dotted_keys(table: dict[str, Any]) -> dict[str, Any]:
    """TOML parses the unquoted key `player.next` as a nested table."""
    flat = {name: value for name, value in table.items() if not isinstance(value, dict)}
    for group in table.keys() - flat.keys():
        flat |= {f"{group}.{name}": value for name, value in table[group].items()}
    return flat


def _is_text_encoding(name: str) -> bool:
    try:
        b"a".decode(name)
    except LookupError, ValueError:
        return False
    return True
