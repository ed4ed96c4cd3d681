"""`oddly ctl`. It must start quickly, so it imports neither numpy, Textual nor any service."""

import json
import os
import re
from functools import partial
from itertools import groupby
from typing import Any, Literal, get_args

import click

from oddly.core import api
from oddly.core.audio.effect_parameters import (
    BAND_FREQUENCIES_HERTZ,
    CUSTOM_PRESET,
    MAX_BAND_GAIN_DB,
    MAX_SPEED,
    MIN_SPEED,
    PRESETS,
    get_preset_name,
)
from oddly.core.autoqueue.moods import MOODS
from oddly.core.client import send_request, stream_responses
from oddly.core.errors import OddlyError
from oddly.core.library.stars import parse_stars
from oddly.core.library.track import escape_path, unescape_path
from oddly.core.playback.output_text import format_output
from oddly.core.store.paths import AppPaths
from oddly.core.text import format_duration, sanitise_text
from oddly.tui.commands.options import get_option, json_option

ACTION_HELP: dict[api.ActionName, str] = {
    "play": "Start or resume playing.",
    "pause": "Pause.",
    "play-pause": "Pause, or resume.",
    "stop": "Stop.",
    "next": "Skip to the next track.",
    "previous": "Go back to the start, or to the track before.",
    "clear": "Empty the queue.",
    "undo": "Bring back the queue that was last cleared or replaced.",
    "quit": "Close the player.",
}
SIGNED_ARGUMENT_SETTINGS = {"ignore_unknown_options": True}  # So that -10 is not an option.

_AMOUNT_PATTERN = re.compile(r"([+-]?)((?:\d{1,4}:){0,2}\d{1,9}(?:\.\d+)?)(%?)")


def _execute_request(request: api.AnyRequest) -> dict[str, Any]:
    return _get_status_fields(send_request(AppPaths.from_environment(), request))


def _decode_track(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"path": unescape_path(fields["path"])}


def _encode_references(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Paths become absolute, since the player has a working directory of its own."""
    return tuple(escape_path(os.path.abspath(t) if os.path.exists(t) else t) for t in texts)


def _get_status_fields(response: api.Response) -> dict[str, Any]:
    """Return the fields of `status --json`."""
    status = response.status
    assert status
    return _decode_track(response.track) | {
        "state": status.state,
        "position": round(status.position_seconds, 2),
        "volume": status.volume,
        "shuffle": status.is_shuffled,
        "repeat": status.repeat,
        "auto_queue": status.is_auto_queue_enabled,
        "upcoming": status.upcoming_count,
        "speed": status.speed,
        "equaliser": get_preset_name(status.equaliser_gains),
        "equaliser_gains": list(status.equaliser_gains),
        "output": format_output(status),
        "output_samplerate": status.output and status.output.sample_rate,
        "output_bit_depth": status.output and status.output.bit_depth,
        "bit_exact": status.is_bit_exact,
    }


def _run_action(name: api.ActionName) -> None:
    _execute_request(api.RunAction(name))


def _parse_amount(text: str, examples: str = "30, +5, -10, 1:30 or 50%") -> api.Amount:
    if not (match := _AMOUNT_PATTERN.fullmatch(text)):
        raise OddlyError(f"'{text}' is not an amount like {examples}")
    sign, number, percent_sign = match.groups()
    value = sum(float(part) * 60**power for power, part in enumerate(reversed(number.split(":"))))
    return api.Amount(-value if sign == "-" else value, bool(sign), bool(percent_sign))


def _parse_equaliser(words: tuple[str, ...]) -> str | tuple[float, ...]:
    """Anything but decimal numbers is taken for a preset's name, which the player validates."""
    gains = " ".join(words).replace(",", " ").split()
    is_numeric = all(re.fullmatch(r"[+-]?\d{1,9}(\.\d+)?", gain) for gain in gains)
    return tuple(map(float, gains)) if is_numeric else " ".join(words)


@click.group()
def command() -> None:
    """Control the running player."""


for _name, _help in ACTION_HELP.items():
    command.add_command(click.Command(_name, help=_help, callback=partial(_run_action, _name)))


@command.command("status")
@click.option("--format", "template", help="For example '{artist} - {title} {elapsed}/{length}'.")
@click.option("--follow", "is_following", is_flag=True, help="Print a new line at each change.")
@json_option
def print_status(template: str | None, is_following: bool) -> None:
    """Print what is playing. --format takes the fields of --json, and `elapsed` and `length`."""
    request = api.FollowStatus() if is_following else api.RunAction("status")
    responses = stream_responses(AppPaths.from_environment(), request)
    lines = (_format_status(_get_status_fields(response), template) for response in responses)
    for line, _ in groupby(lines):
        click.echo(line)


def _format_status(fields: dict[str, Any], template: str | None) -> str:
    if get_option("json"):
        return json.dumps(fields)
    fields["elapsed"] = format_duration(fields["position"])
    fields["length"] = format_duration(fields["duration"])
    if template is None:
        label = "{artist} – {title}" if fields["artist"] else "{title}"
        template = f"{{state}}: {label} {{elapsed}}/{{length}}" if fields["id"] else "{state}"

    def format_field(match: re.Match[str]) -> str:
        if match[1] not in fields:
            raise OddlyError(f"unknown field {match[0]}: use {', '.join(fields)}")
        return "" if (value := fields[match[1]]) is None else sanitise_text(str(value))

    return re.sub(r"\{(\w+)\}", format_field, template)


@command.command("queue")
@json_option
def print_queue() -> None:
    """Print the queue. ▶ marks the current entry, and ∞ the automatic ones."""
    response = send_request(AppPaths.from_environment(), api.ListQueue())
    entries = [_decode_track(entry) for entry in response.entries]
    if get_option("json"):
        click.echo(json.dumps(entries))
        return
    for number, entry in enumerate(entries, 1):
        marker = "▶" if entry["current"] else "∞" if entry["automatic"] else " "
        label = " – ".join(filter(None, (entry["artist"], entry["title"])))
        click.echo(f"{marker} {number:>{len(str(len(entries)))}}  {sanitise_text(label)}")


@command.command("favourite")
@click.argument("is_enabled", type=bool, default=True, metavar="[on|off]")
def set_favourite(is_enabled: bool) -> None:
    """Mark the current track as a favourite, or with `off` unmark it."""
    _execute_request(api.SetFavourite(is_enabled))


@command.command("step")
@click.argument("verdict", type=click.Choice(["good", "bad", "undo"]))
def rate_step(verdict: Literal["good", "bad", "undo"]) -> None:
    """Teach your taste whether the current track belongs after the last one, or undo that."""
    _execute_request(api.RateStep(verdict))


@command.command("steer")
@click.argument("direction", type=click.Choice(get_args(api.SteeringDirection.__value__)))
def steer_mix(direction: api.SteeringDirection) -> None:
    """Steer the auto-queue from the next track on."""
    _execute_request(api.Steer(direction))


@command.command("rate", context_settings=SIGNED_ARGUMENT_SETTINGS)
@click.argument("stars")
def set_rating(stars: str) -> None:
    """Rate the current track: 0.5 to 5 in halves, or 0 to clear the rating."""
    _execute_request(api.SetRating(parse_stars(stars)))


@command.command("mix")
@click.argument("seeds", nargs=-1)
def start_mix(seeds: tuple[str, ...]) -> None:
    """Start a mix from SEEDS, which are as for `oddly mix`, or else from the current track."""
    _execute_request(api.StartMix(_encode_references(seeds)))


@command.command("seek", context_settings=SIGNED_ARGUMENT_SETTINGS)
@click.argument("position")
def seek_to(position: str) -> None:
    """Go to POSITION: 90, 1:30, 50%, +10 or -10."""
    _execute_request(api.Seek(_parse_amount(position)))


@command.command("volume", context_settings=SIGNED_ARGUMENT_SETTINGS)
@click.argument("level", required=False)
def set_volume(level: str | None) -> None:
    """Set the volume to LEVEL (0 to 100, +5 or -5), and print it."""
    request = api.SetVolume(_parse_amount(level)) if level else api.RunAction("status")
    click.echo(_execute_request(request)["volume"])


@command.command(
    "speed",
    context_settings=SIGNED_ARGUMENT_SETTINGS,
    help=f"""Set the speed to FACTOR ({MIN_SPEED:g} to {MAX_SPEED:g}, +0.1 or -0.1), and print it.

    Speech keeps its speed. Other tracks keep it until their album ends.""",
)
@click.argument("factor", required=False)
def set_speed(factor: str | None) -> None:
    amount = _parse_amount(factor, "1.5, +0.1 or -0.1") if factor else None
    request = api.SetSpeed(amount) if amount else api.RunAction("status")
    click.echo(f"{_execute_request(request)['speed']:g}")


@command.command(
    "equaliser",
    context_settings=SIGNED_ARGUMENT_SETTINGS,
    help=f"""Set the equaliser to a PRESET or to GAINS, and print it.

    The presets are {", ".join([*PRESETS, CUSTOM_PRESET])}.
    GAINS are in dB, from -{MAX_BAND_GAIN_DB} to {MAX_BAND_GAIN_DB},
    at {", ".join(map(str, BAND_FREQUENCIES_HERTZ))} Hz.""",
)
@click.argument("words", nargs=-1, metavar="[PRESET | GAINS...]")
def set_equaliser(words: tuple[str, ...]) -> None:
    request = api.SetEqualiser(_parse_equaliser(words)) if words else api.RunAction("status")
    fields = _execute_request(request)
    click.echo(f"{fields['equaliser']}: {' '.join(f'{g:g}' for g in fields['equaliser_gains'])}")


@command.command("add")
@click.argument("tracks", nargs=-1, required=True)
@click.option("--next", "position", flag_value="next", help="Play them after the current track.")
@click.option("--now", "position", flag_value="now", help="Play them at once.")
def add_tracks(tracks: tuple[str, ...], position: api.QueuePosition | None) -> None:
    """Queue TRACKS: files, folders, playlist files, ids or queries."""
    _execute_request(api.AddTracks(_encode_references(tracks), position or "last"))


@command.command("something")
@click.argument("mood", required=False, type=click.Choice(list(MOODS)))
def start_automatic_mix(mood: str | None) -> None:
    """Just play something, for this time of day or for MOOD."""
    _execute_request(api.StartAutomaticMix(mood))


@command.command("shuffle")
@click.argument("is_enabled", type=bool, metavar="on|off")
def set_shuffle(is_enabled: bool) -> None:
    """Turn shuffle on or off."""
    _execute_request(api.SetShuffle(is_enabled))


@command.command("auto-queue")
@click.argument("is_enabled", type=bool, metavar="on|off")
def set_auto_queue(is_enabled: bool) -> None:
    """Turn the auto-queue on or off."""
    _execute_request(api.SetAutoQueue(is_enabled))


@command.command("repeat")
@click.argument("mode", type=click.Choice(get_args(api.RepeatMode.__value__)))
def set_repeat(mode: api.RepeatMode) -> None:
    """Repeat nothing, the whole queue or one track."""
    _execute_request(api.SetRepeat(mode))
