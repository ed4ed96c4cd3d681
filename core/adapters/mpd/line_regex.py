"""Matches a client's regular expression against blocks of lines, at a bounded cost."""

import re
from typing import Any

import re2

from oddly.core.adapters.mpd.errors import AckError

# RE2 never backtracks: one search costs at most the text's length times the program's size.
MAX_PROGRAM_BYTES = 1 << 20

# These anchor to the whole text, match any byte or may turn multi-line mode off. A pattern with
# one is searched for in each line separately, which takes twenty times as long.
_BLOCK_UNSAFE_SYNTAX = re.compile(r"\\[AzC]|\(\?[a-zA-Z]*-")


class LineRegex:
    def __init__(self, pattern: str, ignores_case: bool) -> None:
        self._is_block_safe = not _BLOCK_UNSAFE_SYNTAX.search(pattern)
        self._regex = _compile_pattern(pattern, ignores_case)  # An error quotes `pattern`.
        if self._is_block_safe:
            self._regex = _compile_pattern(f"(?m){pattern}", ignores_case)

    def find_match(self, block: bytes, start: int) -> int:
        """A `LineFinder`."""
        if self._is_block_safe:
            match = self._regex.search(block, start, len(block) - 1)
            return match.start() if match else -1
        while (end := block.find(b"\n", start)) >= 0:
            if self._regex.search(block[start:end]):
                return start
            start = end + 1
        return -1


def _compile_pattern(pattern: str, ignores_case: bool) -> Any:
    options = re2.Options()
    options.max_mem, options.case_sensitive = MAX_PROGRAM_BYTES, not ignores_case
    options.log_errors, options.never_capture, options.never_nl = False, True, True
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise AckError(f"Bad regular expression: {reason}") from None
    finally:
        re2.purge()  # The module would keep 128 programs, each of up to MAX_PROGRAM_BYTES.
