from oddly.core.library.marks import Mark, MarkStore
from oddly.core.store.paths import AppPaths


def test_never_and_always_exclude_each_other(tmp_path):
    paths = AppPaths.from_directory(tmp_path)
    store = MarkStore(paths)
    store.set_mark(Mark.NEVER, "ab", True)
    store.set_mark(Mark.FAVOURITE, "a", True)
    MarkStore(paths).set_mark(Mark.ALWAYS, "a", True)
    assert [store.get_track_ids(mark) for mark in Mark] == [{"a"}, {"b"}, {"a"}]
