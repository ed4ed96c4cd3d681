"""How often to invite the listener to a question, with exponential backoff when ignored."""

from collections.abc import Callable

from msgspec.structs import replace

from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.invitations import (
    INVITATIONS_SCHEMA,
    INVITATIONS_TABLE,
    InvitationsRow,
)

FIRST_SESSION_QUESTION_COUNT = 10
MAX_DOUBLINGS = 4


class InvitationBackoff:
    def __init__(self, paths: AppPaths) -> None:
        self._file = DocumentFile(paths.data / "invitations.json", INVITATIONS_SCHEMA)

    def get_track_interval(self, ask_every: int) -> int:
        """Return `ask_every`, doubled per consecutive ignored invitation, or 0 if silenced."""
        state = self._read_state()
        return 0 if state.is_silenced else ask_every << min(state.ignored_count, MAX_DOUBLINGS)

    @property
    def is_silenced(self) -> bool:
        return self._read_state().is_silenced

    def set_silenced(self, is_silenced: bool) -> None:
        self._update_state(lambda _: InvitationsRow(is_silenced))

    def record_ignored(self) -> None:
        self._update_state(lambda state: replace(state, ignored_count=state.ignored_count + 1))

    def record_accepted(self) -> None:
        if self._read_state().ignored_count:
            self._update_state(lambda state: replace(state, ignored_count=0))

    def _read_state(self) -> InvitationsRow:
        return self._file.read().get_first_row(INVITATIONS_TABLE) or InvitationsRow()

    def _update_state(self, update: Callable[[InvitationsRow], InvitationsRow]) -> None:
        with self._file.edit() as database:
            state = database.get_first_row(INVITATIONS_TABLE) or InvitationsRow()
            database.replace_rows(INVITATIONS_TABLE, [update(state)])
