"""The protocol's error codes."""

from enum import IntEnum


class AckCode(IntEnum):
    ARGUMENT = 2
    PASSWORD = 3
    PERMISSION = 4
    UNKNOWN = 5
    NOT_FOUND = 50
    QUEUE_FULL = 51
    SYSTEM = 52
    PLAYER_STATE = 55
    EXISTS = 56


class AckError(Exception):
    """Becomes an `ACK` line. A handler raises it before it changes anything."""

    def __init__(self, message: str, code: AckCode = AckCode.ARGUMENT) -> None:
        super().__init__(message)
        self.code = code
