"""Declaring commands. A handler's parameters after the session are the command's arguments."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass

MAX_ARGUMENT_COUNT = 256

# Returns the response without its final `OK`: None, or pieces that are consumed lazily.
type Handler = Callable[..., Iterable[str | bytes] | None]


@dataclass(frozen=True)
class Command:
    handler: Handler
    argument_counts: range
    is_quick: bool  # Runs on the event loop, so it neither reads files nor lists tracks.
    is_public: bool  # Needs no password.


class CommandTable(dict[str, Command]):
    def register_command[H: Handler](
        self, *names: str, is_quick: bool = False, is_public: bool = False
    ) -> Callable[[H], H]:
        def register_handler(handler: H) -> H:
            _, *parameters = inspect.signature(handler).parameters.values()
            named = [p for p in parameters if p.kind is not p.VAR_POSITIONAL]
            min_count = sum(parameter.default is parameter.empty for parameter in named)
            max_count = len(named) if named == parameters else MAX_ARGUMENT_COUNT
            command = Command(handler, range(min_count, max_count + 1), is_quick, is_public)
            self.update(dict.fromkeys(names, command))
            return handler

        return register_handler
