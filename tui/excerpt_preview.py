"""Plays one track's excerpt from a view, while the queue is paused."""

from oddly.core.library.track import Track
from oddly.core.services.container import Services


class ExcerptPreview:
    """Call `resume_if_finished` on every playback event, and `stop_excerpt` when hidden."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._is_active = False

    def toggle_excerpt(self, track: Track | None) -> None:
        progress = self._services.playback.get_excerpt_progress()
        if progress and progress.track == track:
            self.stop_excerpt()
        elif track:
            self._is_active = True
            self._services.playback.play_excerpt(self._services.taste.get_clip(track))

    def resume_if_finished(self) -> None:
        if not self._services.playback.get_excerpt_progress():
            self.stop_excerpt()

    def stop_excerpt(self) -> None:
        if self._is_active:
            self._is_active = False
            self._services.playback.stop_excerpt()
