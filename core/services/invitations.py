"""When to invite the listener to questions, and to how many."""

from collections.abc import Callable

from oddly.core.services.similarity import SimilarityService
from oddly.core.settings import Settings
from oddly.core.taste.invitations import FIRST_SESSION_QUESTION_COUNT, InvitationBackoff


class InvitationService:
    def __init__(
        self,
        backoff: InvitationBackoff,
        similarity: SimilarityService,
        get_settings: Callable[[], Settings],
    ) -> None:
        self._backoff, self._similarity = backoff, similarity
        self._get_settings = get_settings

    def get_invitation_size(self, tracks_played: int) -> int:
        """Return the number of questions to invite to, or 0 if no invitation is due.

        `tracks_played` counts from the last invitation or question.
        """
        interval = self._backoff.get_track_interval(self._get_settings().ask_every)
        if (
            not 0 < interval <= tracks_played
            or len(self._similarity.sources.descriptors.get_analysed_ids()) < 3
        ):
            return 0
        return self._count_first_session_questions() or 1

    def accept_invitation(self, is_invited: bool) -> int:
        """Reset the backoff, and return the number of questions to ask now."""
        self._backoff.record_accepted()
        default_count = 1 if is_invited else FIRST_SESSION_QUESTION_COUNT
        return self._count_first_session_questions() or default_count

    def ignore_invitation(self) -> None:
        self._backoff.record_ignored()

    def toggle_invitations(self) -> bool:
        """Return whether invitations are now enabled."""
        is_enabled = self._backoff.is_silenced
        self._backoff.set_silenced(not is_enabled)
        return is_enabled

    def _count_first_session_questions(self) -> int:
        return max(0, FIRST_SESSION_QUESTION_COUNT - len(self._similarity.taste.get_data().answers))
