from dataclasses import replace

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from oddly.core.library.track import Track
from oddly.core.playback.play_queue import MAX_PLAYED_AUTOMATIC_ENTRIES, PlayQueue, QueueEntry
from oddly.core.playback.undo_stack import MAX_DEPTH, MAX_TOTAL_ENTRIES, PlaybackSnapshot, UndoStack


def make_tracks(names):
    return [Track(str(name), "/music", f"{name}.flac") for name in names]


def make_automatic_entries(tracks):
    return [QueueEntry(track, is_automatic=True) for track in tracks]


def get_order(queue):
    return "".join(entry.track.id for entry in queue.entries)


def test_manual_entries_precede_the_list_and_survive_its_replacement():
    queue = PlayQueue().play_tracks(make_tracks("abc"))
    queue = queue.append_entries(make_automatic_entries(make_tracks("*")))
    queue = queue.add_tracks(make_tracks("12")).add_tracks(make_tracks("3"))
    queue = queue.insert_next(make_tracks("0"))
    assert get_order(queue) == "a0123bc*"
    queue = queue.play_tracks(make_tracks("xyz"), 1)
    assert (get_order(queue), queue.index) == ("xy0123z", 1)
    queue = queue.select_index(6)
    assert (get_order(queue), queue.index) == ("xyz0123", 2)


def test_shuffle_moves_only_the_list_and_is_reversible():
    queue = PlayQueue().play_tracks(make_tracks("abcdefghijklmnop")).add_tracks(make_tracks("12"))
    shuffled = queue.set_shuffle(True)
    assert get_order(shuffled).startswith("a12") and get_order(shuffled) != get_order(queue)
    assert shuffled.set_shuffle(False).entries == queue.entries


def test_the_unshuffled_order_is_that_of_sequence_not_of_id():
    pairs = zip(make_tracks("acb"), (1, 3, 2), strict=True)
    entries = [QueueEntry(t, id=n, sequence=sequence) for n, (t, sequence) in enumerate(pairs, 1)]
    assert get_order(PlayQueue().load_entries(entries, 0).set_shuffle(False)) == "abc"


def test_a_move_stops_at_the_ends_and_keeps_the_current_entry():
    queue = PlayQueue().play_tracks(make_tracks("abcde"), 1)
    queue = queue.move_entries({queue.entries[2].id, queue.entries[4].id}, -5)
    assert (get_order(queue), queue.current.track.id) == ("caebd", "b")


def test_an_id_names_the_same_entry_after_other_edits():
    queue = PlayQueue().play_tracks(make_tracks("abab"))
    entry_id = queue.entries[3].id
    queue = queue.insert_next(make_tracks("xy")).remove_entries({entry_id, 999})
    assert get_order(queue) == "axyba"


def test_the_repeat_mode_selects_the_next_index():
    queue = PlayQueue().play_tracks(make_tracks("ab"), 1)
    assert queue.get_next_index(1) is None
    assert replace(queue, repeat="all").get_next_index(1) == 0
    queue = replace(queue, repeat="one")
    assert (queue.get_next_index(0), queue.get_next_index(0, is_skip=True)) == (0, 1)


def test_played_automatic_entries_are_bounded():
    queue = PlayQueue().play_tracks(make_tracks(["seed"]))
    for entry in make_automatic_entries(make_tracks(range(1000))):
        queue = queue.append_entries([entry])
        queue = queue.select_index(queue.index + 1)
    assert len(queue.entries) <= MAX_PLAYED_AUTOMATIC_ENTRIES + 2
    assert (queue.entries[0].track.id, queue.current.track.id) == ("seed", "999")


def test_the_undo_stack_is_bounded_in_depth_and_in_entries():
    entry = QueueEntry(*make_tracks("a"))
    for entry_count, expected_depth in (1, MAX_DEPTH), (MAX_TOTAL_ENTRIES + 1, 1):
        stack = UndoStack()
        for position in range(MAX_DEPTH + 5):
            stack.push(PlaybackSnapshot(PlayQueue((entry,) * entry_count), "paused", position))
        positions = [snapshot.position_seconds for snapshot in iter(stack.pop, None)]
        assert positions == list(range(MAX_DEPTH + 4, -1, -1))[:expected_depth]


class QueueMachine(RuleBasedStateMachine):
    """After any edits, the manual entries play next, in the order in which they were queued."""

    track_lists = st.lists(st.integers(0, 9), min_size=1, max_size=4).map(make_tracks)

    def __init__(self):
        super().__init__()
        self.queue, self.manual_tracks = PlayQueue(), []

    @rule(tracks=track_lists, data=st.data())
    def play_tracks(self, tracks, data):
        start_index = data.draw(st.integers(0, len(tracks) - 1))
        self.queue = self.queue.play_tracks(tracks, start_index)
        assert self.queue.current.track == tracks[start_index]

    @rule(tracks=track_lists)
    def replace_and_revert(self, tracks):
        previous = self.queue
        self.queue = previous.play_tracks(tracks).revert_to(previous)
        assert (self.queue.entries, self.queue.index) == (previous.entries, previous.index)

    @rule(tracks=track_lists)
    def add_tracks(self, tracks):
        self.queue = self.queue.add_tracks(tracks)
        self.manual_tracks += tracks

    @rule(tracks=track_lists)
    def insert_next(self, tracks):
        self.queue = self.queue.insert_next(tracks)
        self.manual_tracks[:0] = tracks

    @rule(tracks=track_lists)
    def replace_automatic_entries(self, tracks):
        queue = self.queue.remove_upcoming(lambda entry: entry.is_automatic)
        self.queue = queue.append_entries(make_automatic_entries(tracks))

    @rule(is_shuffled=st.booleans())
    def set_shuffle(self, is_shuffled):
        current = self.queue.current
        self.queue = self.queue.set_shuffle(is_shuffled)
        assert self.queue.current == current

    @precondition(lambda self: self.queue.upcoming)
    @rule()
    def select_next(self):
        self.queue = self.queue.select_index(self.queue.get_next_index(self.queue.index))
        del self.manual_tracks[:1]

    @precondition(lambda self: self.queue.upcoming_count > len(self.manual_tracks))
    @rule()
    def select_last(self):
        last_entry = self.queue.entries[-1]
        self.queue = self.queue.select_index(len(self.queue.entries) - 1)
        assert self.queue.current == last_entry

    @rule(offset=st.integers(0, 5))
    def remove_upcoming_entry(self, offset):
        entry_ids = {entry.id for entry in self.queue.upcoming[offset : offset + 1]}
        self.queue = self.queue.remove_entries(entry_ids)
        del self.manual_tracks[offset : offset + 1]

    @invariant()
    def check_manual_entries_are_next(self):
        upcoming, count = self.queue.upcoming, len(self.manual_tracks)
        assert [entry.track for entry in upcoming[:count]] == self.manual_tracks
        assert not any(entry.is_manual for entry in upcoming[count:])
        assert len({entry.id for entry in self.queue.entries}) == len(self.queue.entries)


TestQueueMachine = QueueMachine.TestCase
