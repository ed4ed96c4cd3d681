"""Settings that the user can also change in the player."""

from collections.abc import Sequence


def resolve_override[Value](override: Sequence[Value] | None, configured_value: Value) -> Value:
    """Return the value selected in the player, unless the settings file has changed since.

    `override` is the pair (the file's value when the selection was made, the selected value).
    `configured_value` is the file's value now.
    """
    if override and override[0] == configured_value:
        return override[1]
    return configured_value
