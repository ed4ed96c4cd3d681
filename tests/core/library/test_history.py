from oddly.core.library.history import HistoryStore
from oddly.core.store.paths import AppPaths


def test_reassigned_plays_keep_their_order_and_values(tmp_path):
    paths = AppPaths.from_directory(tmp_path)
    store = HistoryStore(paths)
    store.record_play("a", 10, False)
    store.record_play("b", 3, True)
    store.reassign_tracks({"b": "c"})
    (tmp_path / "plays.jsonl").unlink()  # The backup was rewritten too.
    plays = HistoryStore(paths).get_plays()
    assert [(play.track_id, play.is_skipped) for play in plays] == [("a", False), ("c", True)]
