"""The base class of the views that show tracks, with the actions that apply to any track."""

from collections.abc import Callable, Sequence, Set
from functools import partial

from oddly.core.api import StoreEvent
from oddly.core.library.stars import ALL_RATINGS, format_stars
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.core.text import format_count
from oddly.tui.background import run_write
from oddly.tui.keys.bindings import create_bindings
from oddly.tui.messages import LocateRequested, SimilarRequested
from oddly.tui.views.track_details import describe_tracks, format_all_details
from oddly.tui.widgets.dialogs import ChoiceDialog, DetailsDialog, PromptDialog
from oddly.tui.widgets.pane import PaneContainer
from oddly.tui.widgets.table import Table
from oddly.tui.widgets.track_table import TrackTable, remove_placeholders

JOURNEY_STEP_COUNT = 12


class TrackView(PaneContainer):
    BINDINGS = create_bindings(
        {
            "track.add": "add_to_queue",
            "track.play_next": "play_next",
            "track.mix": "start_mix",
            "track.similar": "show_similar",
            "track.more_like": "steer_queue",
            "track.journey": "start_journey",
            "track.favourite": "toggle_favourite",
            "track.rate": "select_rating",
            "track.rate_down": "change_rating(-1)",
            "track.rate_up": "change_rating(1)",
            "track.never": "toggle_auto_play",
            "track.to_playlist": "add_to_playlist",
            "track.locate": "locate_track",
            "track.details": "show_details",
            "list.columns": "select_columns",
        }
    )

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services = services
        self._highlighted_track: Track | None = None

    def get_selected_tracks(self) -> list[Track]:
        """Return the tracks that the actions apply to."""
        raise NotImplementedError

    def handle_store_changes(self, changes: Set[type[StoreEvent]]) -> None:
        self._refresh_track_tables()
        self.refresh_playback()

    def refresh_playback(self) -> None:
        """Called on every playback event while the view is shown, and when it is shown."""
        if (track := self.services.playback.current_track) != self._highlighted_track:
            self._highlighted_track = track
            self._refresh_track_tables()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "select_columns" or bool(self.walk_children(TrackTable))

    def action_select_columns(self) -> None:
        self.walk_children(TrackTable)[0].select_columns()

    def filter_library_tracks(self, tracks: list[Track]) -> list[Track]:
        """Return the `tracks` that a playlist can hold, and notify the user of any others."""
        included = [track for track in tracks if track.id in self.services.library.snapshot.by_id]
        if excluded_count := len(tracks) - len(included):
            files = format_count(excluded_count, "file")
            self.notify(f"A playlist cannot hold {files} outside the library")
        return included

    def create_playlist(
        self, name: str, tracks: Sequence[Track] = (), query: str | None = None
    ) -> None:
        job = partial(self.services.playlists.create_playlist, name, tracks, query)
        run_write(self, job, lambda saved: self.notify(f"Saved {saved.name}"), delays_keys=True)

    def action_add_to_queue(self) -> None:
        if tracks := self._take_selection():
            self.services.queue.add_tracks(tracks)
            self.notify(f"Queued {describe_tracks(tracks)}")

    def action_play_next(self) -> None:
        if tracks := self._take_selection():
            self.services.queue.insert_next(tracks)
            self.notify(f"Next: {describe_tracks(tracks)}")

    def action_start_mix(self) -> None:
        if tracks := self._take_selection():
            self.services.auto_queue.start_mix(tracks)

    def action_show_similar(self) -> None:
        if tracks := self._take_selection():
            self.post_message(SimilarRequested(tracks))

    def action_steer_queue(self) -> None:
        if tracks := self._take_selection():
            self.services.auto_queue.steer_towards(tracks[0])
            self.notify(f"Steering towards {tracks[0].label}")

    def action_start_journey(self) -> None:
        tracks = self._take_selection()
        origin = tracks[0] if len(tracks) > 1 else self.services.playback.current_track
        if tracks and origin:
            self.services.auto_queue.start_journey(origin, tracks[-1], JOURNEY_STEP_COUNT)
            self.notify(f"On the way to {tracks[-1].label}")
        elif tracks:
            self.notify("A journey starts from what is playing, or from the first of two selected")

    def action_toggle_favourite(self) -> None:
        def notify_result(is_marked: bool) -> None:
            if not shows_marks:
                label = "♥ Favourite" if is_marked else "No longer a favourite"
                self.notify(f"{label}: {describe_tracks(tracks)}")

        shows_marks = isinstance(self.screen.focused, TrackTable)
        if tracks := self._take_selection():
            run_write(self, partial(self.services.library.toggle_favourite, tracks), notify_result)

    def action_select_rating(self) -> None:
        if tracks := self._take_selection():
            options = {format_stars(stars): stars for stars in ALL_RATINGS[::-1]} | {"No rating": 0}
            set_rating = partial(self.services.ratings.set_rating, tracks)
            ChoiceDialog(f"Rate {describe_tracks(tracks)}", options).open(
                self.app, lambda stars: self._write_rating(tracks, partial(set_rating, stars))
            )

    def action_change_rating(self, step_count: int) -> None:
        """The selection stays, so that the key can be repeated."""
        if tracks := remove_placeholders(self.get_selected_tracks()):
            job = partial(self.services.ratings.change_rating, tracks, step_count)
            self._write_rating(tracks, job)

    def _write_rating(self, tracks: list[Track], write: Callable[[], None]) -> None:
        def write_and_describe() -> str:
            write()
            ratings = sorted({self.services.ratings.get_rating(track) or 0 for track in tracks})
            return ", ".join(format_stars(stars) or "No rating" for stars in ratings)

        run_write(
            self,
            write_and_describe,
            lambda text: self.notify(f"{text}: {describe_tracks(tracks)}"),
        )

    def action_toggle_auto_play(self) -> None:
        def notify_result(is_allowed: bool) -> None:
            verb = "May" if is_allowed else "Will never"
            self.notify(f"{verb} auto-play: {describe_tracks(tracks)}")

        if tracks := self._take_selection():
            run_write(self, partial(self.services.library.toggle_auto_play, tracks), notify_result)

    def action_add_to_playlist(self) -> None:
        tracks = self.filter_library_tracks(self._take_selection())
        playlists = self.services.playlists

        def append_tracks(name: str) -> None:
            if name:
                run_write(
                    self,
                    partial(playlists.append_tracks, name, tracks),
                    lambda _: self.notify(f"Added {describe_tracks(tracks)} to {name}"),
                )
            else:
                PromptDialog("New playlist").open(
                    self.app, partial(self.create_playlist, tracks=tracks)
                )

        if tracks:
            options = {
                playlist.name: playlist.name
                for playlist in playlists.list_playlists()
                if playlist.query is None
            }
            title = f"Add {describe_tracks(tracks)} to"
            ChoiceDialog(title, options | {"New playlist…": ""}).open(self.app, append_tracks)

    def action_locate_track(self) -> None:
        if tracks := self._take_selection():
            self.post_message(LocateRequested(tracks[0]))

    def action_show_details(self) -> None:
        if tracks := self.get_selected_tracks():
            details = format_all_details(tracks[0], self.services)
            self.app.push_screen(DetailsDialog(tracks[0].title, {"": details}))

    def _refresh_track_tables(self) -> None:
        for table in self.walk_children(TrackTable):
            table.refresh()

    def _take_selection(self) -> list[Track]:
        """Return the selected tracks, except placeholders of deleted files, and clear the marks."""
        tracks = remove_placeholders(self.get_selected_tracks())
        for table in self.walk_children(Table):
            table.clear_marks()
        return tracks
