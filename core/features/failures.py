"""Distinguishes failures that a file causes from those that the machine or a bug causes."""

import errno
import os
import re

TIMEOUT_REASON = "the decoder hung"
CRASH_REASON = "the decoder crashed"
_TRANSIENT_ERRNOS = (
    *(errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EAGAIN, errno.EINTR, errno.ENOENT),
    *(errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, errno.EHOSTDOWN),
)
_TRANSIENT_SUFFIXES = (CRASH_REASON, *map(os.strerror, _TRANSIENT_ERRNOS))
_EXCEPTION_REASON = re.compile(r"cannot be read: \w+: ")


def format_exception_reason(error: BaseException) -> str:
    return f"cannot be read: {type(error).__name__}: {error}"


def is_transient_failure(reason: str) -> bool:
    """Whether another attempt may succeed although the file has not changed.

    The argument is text because decoders wrap system errors, and caches store only the reason.
    """
    return reason.endswith(_TRANSIENT_SUFFIXES) or bool(_EXCEPTION_REASON.match(reason))
