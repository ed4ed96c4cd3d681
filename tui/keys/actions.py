"""The table of rebindable actions. Bindings, help, hints and the palette all derive from it.

To add an action, add a row here and in docs/keys.md, and map its id to a widget's `action_*`
method with `bindings.create_bindings`. This module does not import Textual.
"""

from typing import NamedTuple

VIEW_NAMES = ("library", "queue", "playlists", "map", "taste", "playing", "stats")


class ActionGroup(NamedTuple):
    """Actions that are available together.

    `contexts` names the views and dialogs in which they are. Where two groups bind one key, it
    goes to the one with the greater `focus_depth`: 0 is the screen, 1 a view, 2 a table.
    """

    title: str
    contexts: frozenset[str]
    focus_depth: int = 1


class Action(NamedTuple):
    """`id` is what the settings file names. An action with a `label` appears in the hint bar."""

    id: str
    default_keys: tuple[str, ...]  # In Textual's spelling.
    description: str
    label: str
    group: ActionGroup


_VIEWS = frozenset(VIEW_NAMES)
_GLOBAL = ActionGroup("Everywhere", _VIEWS, focus_depth=0)
_STEERING = _GLOBAL._replace(title="Steering the queue")
_TRAINING = _GLOBAL._replace(title="Teaching while you listen")
_LISTS = ActionGroup("Lists", _VIEWS - {"map"}, focus_depth=2)
_SEARCHABLE_LISTS = _LISTS._replace(contexts=_VIEWS - {"map", "taste"})
_TRACK_LISTS = ActionGroup("Lists", _VIEWS - {"queue", "map", "taste"})
_SORTABLE_LISTS = ActionGroup("Lists", frozenset({"library"}))
_TRACKS = ActionGroup("Tracks, albums and artists", _VIEWS - {"taste"})
_LIBRARY = ActionGroup("Library", frozenset({"library"}))
_QUEUE = ActionGroup("Queue", frozenset({"queue"}))
_PLAYLISTS = ActionGroup("Playlists", frozenset({"playlists"}))
_MAP = ActionGroup("Map", frozenset({"map"}))
_TASTE = ActionGroup("Taste", frozenset({"taste"}))
_STATS = ActionGroup("Stats", frozenset({"stats"}))
_QUESTION = ActionGroup("Which is odd?", frozenset({"question"}))
_TEST = ActionGroup("Listening test", frozenset({"test"}))
_EXCERPTS = ActionGroup("While hearing excerpts", _QUESTION.contexts | _TEST.contexts)

# Each row: id, default keys, description, label.
_ROWS: dict[ActionGroup, list[tuple[str, str, str, str]]] = {
    _GLOBAL: [
        ("player.pause", "space", "Pause or resume", "Pause"),
        ("player.next", "n", "Next track", "Next"),
        ("player.previous", "b", "Previous track", ""),
        ("player.stop", "X", "Stop", ""),
        ("player.back", "comma", "Back 5 s", ""),
        ("player.forward", "full_stop", "Forward 5 s", ""),
        ("player.far_back", "less_than_sign", "Back 1 min", ""),
        ("player.far_forward", "greater_than_sign", "Forward 1 min", ""),
        ("player.quieter", "minus", "Quieter", ""),
        ("player.louder", "plus,equals_sign", "Louder", ""),
        ("player.something", "R", "Just play something", ""),
        ("player.mood", "T", "Play for a mood", ""),
        ("player.sound", "H", "Play a sound, such as calm piano", ""),
        ("player.mix", "ctrl+t", "Make a mix, with every option", ""),
        ("player.auto_queue", "A", "Auto-queue on or off", ""),
        ("player.closer", "left_square_bracket", "Auto-queue: stay closer", ""),
        ("player.wander", "right_square_bracket", "Auto-queue: wander more", ""),
        ("player.shuffle", "s", "Shuffle on or off", ""),
        ("player.repeat", "r", "Repeat all, one or none", ""),
        ("player.stop_after", "z", "Stop after this track", ""),
        ("player.sleep", "Z", "Sleep timer", ""),
        ("player.equaliser", "ampersand", "Equaliser", ""),
        ("player.speed", "Y", "Choose the playback speed", ""),
        ("player.slower", "underscore", "Playback speed down", ""),
        ("player.faster", "backslash", "Playback speed up", ""),
        ("player.device", "D", "Choose the output device", ""),
        ("folders.add", "O", "Add a music folder", ""),
        ("folders.remove", "ctrl+o", "Remove a music folder", ""),
        ("folders.rescan", "U", "Rescan the folders", ""),
        ("folders.pause", "P", "Pause or resume analysis", ""),
        ("folders.problems", "exclamation_mark", "Files with problems", ""),
        ("folders.import", "ctrl+e", "Import from another player", ""),
        ("view.library", "1", "Show the library", ""),
        ("view.queue", "2", "Show the queue", ""),
        ("view.playlists", "3", "Show the playlists", ""),
        ("view.map", "4", "Show the map", ""),
        ("view.taste", "5", "Show your taste", ""),
        ("view.playing", "6", "Show what is playing", ""),
        ("view.stats", "tilde", "Show your statistics", ""),
        ("app.search", "slash", "Search", "Search"),
        ("app.ask", "o", "Answer: which is odd?", "Odd?"),
        ("app.current", "c", "Jump to what is playing", ""),
        ("app.help", "question_mark,f1", "Help", "Help"),
        ("app.install", "ctrl+g", "Get the neural network for searching by sound", ""),
        ("app.scrobbling", "ctrl+l", "Scrobbling: log in or out", ""),
        ("app.palette", "colon", "Commands and themes", ""),
        ("app.detach", "ctrl+x", "Leave, and keep playing", ""),
        ("app.quit", "q", "Quit", ""),
    ],
    _STEERING: [
        ("steer.calmer", "dollar_sign", "Steer: calmer", ""),
        ("steer.intenser", "percent_sign", "Steer: more intense", ""),
        ("steer.slower", "left_curly_bracket", "Steer: slower", ""),
        ("steer.faster", "right_curly_bracket", "Steer: faster", ""),
        ("steer.vocals", "at", "Steer: with vocals", ""),
        ("steer.instrumental", "number_sign", "Steer: without vocals", ""),
        ("steer.reset", "circumflex_accent", "Stop steering", ""),
    ],
    _TRAINING: [
        ("recent.odd_a", "7", "The first track is odd", ""),
        ("recent.odd_b", "8", "The second track is odd", ""),
        ("recent.odd_c", "9", "The third track is odd", ""),
        ("recent.unsure", "0", "Can't tell which is odd", ""),
        ("recent.good_step", "y", "That was a good step", ""),
        ("recent.bad_step", "W", "That did not belong here", ""),
        ("recent.undo", "ctrl+z", "Undo the last answer or feedback", ""),
    ],
    _LISTS: [
        ("list.down", "down,j", "Down", ""),
        ("list.up", "up,k", "Up", ""),
        ("list.page_down", "pagedown,ctrl+d", "Page down", ""),
        ("list.page_up", "pageup,ctrl+u", "Page up", ""),
        ("list.top", "home,g", "Top", ""),
        ("list.bottom", "end,G", "Bottom", ""),
        ("list.left", "left,h", "Previous pane", ""),
        ("list.right", "right,l", "Next pane", ""),
        ("list.activate", "enter", "Play", "Play"),
        ("list.select", "v", "Select", ""),
        ("list.select_range", "V", "Select up to here", ""),
        ("list.select_all", "ctrl+a", "Select all or none", ""),
    ],
    _SEARCHABLE_LISTS: [
        ("list.find", "apostrophe,ctrl+f", "Type to jump in the list", "Jump"),
        ("list.find_next", "semicolon,ctrl+n", "Next match", ""),
        ("list.find_previous", "quotation_mark,ctrl+b", "Previous match", ""),
    ],
    _TRACK_LISTS: [
        ("list.columns", "vertical_line", "Choose the columns", ""),
    ],
    _SORTABLE_LISTS: [
        ("list.sort", "S", "Sort", ""),
    ],
    _TRACKS: [
        ("track.add", "a", "Queue", "Queue"),
        ("track.play_next", "e", "Play next", ""),
        ("track.mix", "m", "Start a mix from here", "Mix"),
        ("track.similar", "L", "Sounds like", "Sounds like"),
        ("track.more_like", "M", "Steer: more like this", ""),
        ("track.journey", "t", "Journey to here", ""),
        ("track.favourite", "f", "Favourite", "Favourite"),
        ("track.rate", "asterisk", "Rate", ""),
        ("track.rate_down", "left_parenthesis", "Half a star less", ""),
        ("track.rate_up", "right_parenthesis", "Half a star more", ""),
        ("track.never", "x", "Never auto-play, or allow", ""),
        ("track.to_playlist", "p", "Add to a playlist", ""),
        ("track.locate", "F", "Find in the library", ""),
        ("track.details", "i", "Details", ""),
    ],
    _LIBRARY: [
        ("library.browse_by", "B", "Browse by genre, folder, sound…", "Browse by"),
        ("library.back", "escape", "Back from a search", "Back"),
        ("library.save_search", "ctrl+s", "Save search", "Save search"),
    ],
    _QUEUE: [
        ("queue.remove", "d,delete", "Remove", "Remove"),
        ("queue.down", "J,shift+down", "Move down", "Move down"),
        ("queue.up", "K,shift+up", "Move up", "Move up"),
        ("queue.clear", "C", "Clear the queue", "Clear"),
        ("queue.undo", "u", "Bring back the last queue", "Undo"),
        ("queue.save", "w", "Save as a playlist", "Save"),
    ],
    _PLAYLISTS: [
        ("playlists.new", "N", "New playlist", "New"),
        ("playlists.remove", "d,delete", "Remove", "Remove"),
        ("playlists.undo", "u", "Undo", "Undo"),
        ("playlists.import", "I", "Import a playlist", "Import"),
        ("playlists.export", "E", "Export the playlist", "Export"),
        ("playlists.smooth", "S", "Order by sound", "Order by sound"),
        ("playlists.query", "Q", "Write a smart playlist", ""),
        ("playlists.rename", "w", "Rename", ""),
        ("playlists.down", "J,shift+down", "Move down", ""),
        ("playlists.up", "K,shift+up", "Move up", ""),
    ],
    _MAP: [
        ("map.left", "left,h", "Left", ""),
        ("map.right", "right,l", "Right", ""),
        ("map.up", "up,k", "Up", ""),
        ("map.down", "down,j", "Down", ""),
        ("map.far_left", "shift+left", "Far left", ""),
        ("map.far_right", "shift+right", "Far right", ""),
        ("map.far_up", "shift+up", "Far up", ""),
        ("map.far_down", "shift+down", "Far down", ""),
        ("map.zoom_in", "K,pageup", "Zoom in", "Zoom"),
        ("map.zoom_out", "J,pagedown", "Zoom out", ""),
        ("map.play", "enter", "Play", "Play"),
        ("map.hear", "w", "Hear an excerpt, or stop it", "Hear"),
        ("map.journey", "t", "Journey to here", "Journey"),
        ("map.layout", "B", "By taste or by genre", "Layout"),
    ],
    _TASTE: [
        ("taste.statistics", "S", "Statistics on or off", "Statistics"),
        ("taste.hear", "x", "Hear an excerpt, or stop it", "Hear"),
        ("taste.test", "t", "Listening test", "Listening test"),
        ("taste.remove", "d,delete", "Delete the answer", "Delete"),
        ("taste.undo", "u", "Undo a deletion", "Undo"),
        ("taste.switch", "w", "Switch or add a taste", "Tastes"),
        ("taste.method", "m", "Choose how the taste learns", "Method"),
        ("taste.learn", "L", "Learn a taste from tags or playlists", ""),
        ("taste.import", "I", "Import", "Import"),
        ("taste.export", "E", "Export", "Export"),
        ("taste.reset", "ctrl+r", "Reset or delete the taste", "Reset"),
        ("taste.invitations", "i", "Invitations on or off", ""),
    ],
    _STATS: [
        ("stats.period", "w", "Choose the period", "Period"),
    ],
    _EXCERPTS: [
        ("excerpts.close", "escape,q", "Close", "Close"),
        ("excerpts.quieter", "minus", "Quieter", ""),
        ("excerpts.louder", "plus,equals_sign", "Louder", ""),
    ],
    _QUESTION: [
        ("question.hear_a", "a", "Hear A", ""),
        ("question.hear_b", "b", "Hear B", ""),
        ("question.hear_c", "c", "Hear C", ""),
        ("question.odd_a", "1,A", "A is odd", ""),
        ("question.odd_b", "2,B", "B is odd", ""),
        ("question.odd_c", "3,C", "C is odd", ""),
        ("question.unsure", "0", "Can't tell", "Can't tell"),
        ("question.all", "space", "Hear all", "Hear all"),
        ("question.skip", "s", "Skip", "Skip"),
        ("question.undo", "u", "Undo", "Undo"),
        ("question.more", "enter,o", "More questions", "More questions"),
    ],
    _TEST: [
        ("test.hear_a", "a", "Hear A", ""),
        ("test.hear_b", "b", "Hear B", ""),
        ("test.vote_a", "1,A", "A is better", ""),
        ("test.vote_b", "2,B", "B is better", ""),
        ("test.forward", "space,right", "Next excerpt", "Next excerpt"),
        ("test.another", "enter,s", "Another pair", "Another pair"),
    ],
}

ACTIONS = {
    action_id: Action(action_id, tuple(keys.split(",")), description, label, group)
    for group, rows in _ROWS.items()
    for action_id, keys, description, label in rows
}
