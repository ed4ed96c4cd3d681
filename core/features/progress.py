"""The counters of a running scan."""

from dataclasses import dataclass, field
from typing import NamedTuple

MAX_DISPLAYED_SECONDS = 100  # Longer estimates are shown in minutes.


class Phase(NamedTuple):
    label: str
    done_count: int
    total: int


@dataclass
class ScanProgress:
    read_count: int = 0
    read_total: int = 0
    analysed_count: int = 0  # In stage 1. Includes failures.
    analysis_total: int = 0
    second_stage_count: int = 0
    second_stage_total: int = 0
    success_count: int = 0
    skipped_count: int = 0  # Videos and unsupported media files.
    remaining_seconds: float | None = None
    problems: dict[str, str] = field(default_factory=dict)  # Path -> reason, from this scan.

    @property
    def is_reading(self) -> bool:
        return self.read_count < self.read_total

    @property
    def phase(self) -> Phase:
        """The first phase that is incomplete, or else the last one that had work."""
        phases = [
            Phase("Reading", self.read_count, self.read_total),
            Phase("Analysing", self.analysed_count, self.analysis_total),
            Phase("Recognising styles", self.second_stage_count, self.second_stage_total),
        ]
        completed = max(reversed(phases), key=lambda phase: phase.total > 0)
        return next((phase for phase in phases if phase.done_count < phase.total), completed)

    @property
    def is_busy(self) -> bool:
        return self.phase.done_count < self.phase.total

    @property
    def fraction(self) -> float:
        """How much of the current phase is complete, from 0 to 1."""
        return self.phase.done_count / max(1, self.phase.total)

    def __str__(self) -> str:
        text = "{} {:,}/{:,}".format(*self.phase)
        if self.remaining_seconds is None:
            return text
        if (seconds := round(self.remaining_seconds)) < MAX_DISPLAYED_SECONDS:
            return f"{text}, {seconds} s left"
        return f"{text}, {round(seconds / 60)} min left"
