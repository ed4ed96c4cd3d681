"""Errors whose message is written for the user."""

from collections.abc import Sequence

# Starts the reason why a jingle or an effect has no analysis. Such a file is not faulty.
TOO_SHORT_REASON = "too short"


class OddlyError(Exception):
    """An error that the user can act on. The message is one line that names the cause."""

    details: Sequence[str] = ()  # Further lines, such as the candidates for an ambiguous name.


class AudioError(OddlyError):
    """A file cannot be decoded or analysed. The message is the reason, without the path."""


class VideoFileError(AudioError):
    """A file is a video. Scans skip it, and do not report a problem."""


def format_error(error: OddlyError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
