"""Commands for the audio devices, of which exactly one is enabled at a time."""

from collections.abc import Iterator

from oddly.core.adapters.mpd.arguments import (
    parse_integer,
)
from oddly.core.adapters.mpd.command_table import CommandTable
from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.adapters.mpd.formatting import format_pairs
from oddly.core.adapters.mpd.session import Session
from oddly.core.playback.libvlc import AudioDevice
from oddly.core.text import sanitise_text

_DEFAULT_DEVICE = AudioDevice("", "System default")

COMMANDS = CommandTable()


@COMMANDS.register_command("outputs", is_quick=True)
def list_outputs(session: Session) -> Iterator[str]:
    for output_id, device in enumerate(_list_devices(session)):
        pairs = {
            "outputid": output_id,
            "outputname": sanitise_text(device.name),
            "plugin": "libvlc",
            "outputenabled": _is_enabled(session, device),
        }
        yield format_pairs(pairs)


@COMMANDS.register_command("enableoutput", is_quick=True)
def enable_output(session: Session, output_id: str) -> None:
    if not _is_enabled(session, device := _get_device(session, output_id)):
        session.services.playback.set_device(device.id)


@COMMANDS.register_command("disableoutput", is_quick=True)
def disable_output(session: Session, output_id: str) -> None:
    """The system's default device takes over."""
    if _is_enabled(session, device := _get_device(session, output_id)):
        if device is _DEFAULT_DEVICE:
            raise AckError("One output is always enabled: enable another instead")
        session.services.playback.set_device(_DEFAULT_DEVICE.id)


@COMMANDS.register_command("toggleoutput", is_quick=True)
def toggle_output(session: Session, output_id: str) -> None:
    is_enabled = _is_enabled(session, _get_device(session, output_id))
    (disable_output if is_enabled else enable_output)(session, output_id)


def _list_devices(session: Session) -> list[AudioDevice]:
    return [_DEFAULT_DEVICE, *(d for d in session.services.playback.list_devices() if d.id)]


def _get_device(session: Session, output_id: str) -> AudioDevice:
    devices = _list_devices(session)
    if (index := parse_integer(output_id)) >= len(devices):
        raise AckError(f"No such audio output: {output_id}", AckCode.NOT_FOUND)
    return devices[index]


def _is_enabled(session: Session, device: AudioDevice) -> bool:
    return session.services.playback.get_status().device_id == device.id
