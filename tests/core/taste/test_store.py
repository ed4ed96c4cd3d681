from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import orjson
import psutil
import pytest

from oddly.core.errors import OddlyError
from oddly.core.store.atomic import FormatVersionError
from oddly.core.store.paths import AppPaths
from oddly.core.taste.export_file import read_export
from oddly.core.taste.importing import read_validated_export
from oddly.core.taste.records import Group, TasteData, TasteMethod
from oddly.core.taste.store import TasteRegistry
from tests.golden import install_release_data
from tests.tastes import make_answer


@pytest.fixture
def paths(tmp_path):
    return AppPaths.from_directory(tmp_path / "home")


@pytest.fixture
def answers():
    return make_answer("abc", heard=(1.0, 2.0, 3.0)), make_answer("abd")


@pytest.fixture
def taste(paths, answers):
    taste = TasteRegistry(paths).get_current()
    taste.add_records(TasteData(answers))
    return taste


def read_answers(paths):
    return TasteRegistry(paths).get_current().get_data().answers


def test_answers_can_be_changed_removed_and_restored(paths, taste, answers):
    first, second = taste.get_data().answers
    taste.change_answer(first, 0, [4, 0, 0])
    taste.remove_answers(second)
    (changed,) = read_answers(paths)
    assert (changed.key, changed.odd_index, changed.items[0].heard_seconds) == (first.key, 0, 5)
    assert taste.add_records(TasteData((first, second))).answers == (second,)
    assert read_answers(paths) == taste.get_data().answers == (changed, answers[1])


@pytest.mark.skipif(not psutil.LINUX, reason="needs per-process I/O counters")
def test_the_bytes_written_for_an_answer_do_not_depend_on_the_answer_count(taste):
    def measure_written_bytes():
        start = psutil.Process().io_counters().write_chars
        taste.add_records(TasteData((answer := make_answer(),)))
        taste.change_answer(answer, 0, [0, 0, 0])
        taste.remove_answers(answer)
        return psutil.Process().io_counters().write_chars - start

    baseline = measure_written_bytes()
    taste.add_records(TasteData(tuple(make_answer() for _ in range(500))))
    assert measure_written_bytes() == pytest.approx(baseline, rel=0.02)


def test_concurrent_writers_lose_nothing(paths):
    answers = tuple(make_answer() for _ in range(24))

    def add_answer(answer):
        TasteRegistry(paths).get_current().add_records(TasteData((answer,)))

    with ThreadPoolExecutor(6) as executor:
        list(executor.map(add_answer, answers))
    assert read_answers(paths) == answers


def test_named_tastes_are_separate_and_the_selection_persists(paths, taste, answers):
    registry = TasteRegistry(paths)
    registry.set_current(registry.get_or_create("Zoë's party").name)
    assert read_answers(paths) == ()
    assert TasteRegistry(paths).get_current().name == "Zoë's party"
    assert registry.get_or_create("ZOË'S PARTY").name == "Zoë's party"
    assert registry.get_current().delete() is None
    assert (registry.list_names(), read_answers(paths)) == (["main"], answers)


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "x" * 41, "[bold]"])
def test_an_invalid_name_is_refused(paths, name):
    with pytest.raises(OddlyError, match="cannot name a taste"):
        TasteRegistry(paths).get_or_create(name)


@pytest.mark.parametrize("operation", ["reset", "delete"])
def test_reset_and_delete_keep_an_export_that_restores_the_taste(paths, taste, answers, operation):
    taste.set_method(TasteMethod.THESIS)
    exported = read_export(getattr(taste, operation)())
    assert taste.get_data() == TasteData()
    assert exported.method == TasteMethod.THESIS
    taste.add_records(exported)
    assert read_answers(paths) == tuple(
        replace(answer, items=tuple(item._replace(label="") for item in answer.items))
        for answer in answers
    )


@pytest.mark.parametrize("name", ["main.json", "answers/main.jsonl", "answers/main.vectors"])
def test_a_truncated_file_loses_nothing(paths, taste, answers, name):
    path = paths.data / "tastes" / name
    path.write_bytes(path.read_bytes()[:20])
    assert read_answers(paths) == answers
    taste.add_records(TasteData((added := make_answer("xyz"),)))
    assert read_answers(paths) == (*answers, added)
    assert TasteRegistry(paths).list_names() == ["main"]


def test_answers_without_their_vectors_can_still_be_exported(paths, taste):
    for path in paths.data.glob("tastes/answers/main.vectors*"):
        path.unlink()
    assert len(read_validated_export(taste.reset()).answers) == 2


def test_reassigning_tracks_never_merges_two_items_of_an_answer(paths, taste):
    taste.set_groups([Group("genre", ("a", "c", "d"))])
    taste.reassign_tracks(lambda track_id, _label: {"c": "a", "d": "e"}.get(track_id, track_id))
    assert [answer.track_ids for answer in read_answers(paths)] == [tuple("abc"), tuple("abe")]
    assert taste.get_data().groups == (Group("genre", ("a", "e")),)


def test_a_newer_format_is_refused_and_not_modified(paths, taste):
    path = paths.data / "tastes/main.json"
    path.write_bytes(content := orjson.dumps(orjson.loads(path.read_bytes()) | {"format": 99}))
    for call in taste.get_data, taste.reset, taste.delete, lambda: taste.add_records(TasteData()):
        with pytest.raises(FormatVersionError):
            call()
    assert path.read_bytes() == content


def test_format_1_is_migrated_with_its_vectors(paths, tmp_path):
    install_release_data(tmp_path)
    path = paths.data / "tastes/party.json"
    original = path.read_bytes()
    export_path = TasteRegistry(paths).get_current().reset()
    assert export_path.read_bytes() == (tmp_path / "export.json").read_bytes()
    assert path.with_name("party.json.format-1").read_bytes() == original


def test_repeating_the_migration_restores_no_deleted_answer(paths, tmp_path):
    install_release_data(tmp_path)
    path = paths.data / "tastes/party.json"
    original = path.read_bytes()
    first, *others = read_answers(paths)
    assert b"excerpts" not in path.read_bytes()
    TasteRegistry(paths).get_current().remove_answers(first)
    path.write_bytes(original)
    assert list(read_answers(paths)) == others


def test_a_bad_value_in_format_1_is_replaced_from_the_backup(paths, tmp_path):
    install_release_data(tmp_path)
    path = paths.data / "tastes/party.json"
    document = orjson.loads(path.read_bytes().replace(b'"odd":2', b'"odd":7', 1))
    del document["checksum"]
    path.write_bytes(orjson.dumps(document))
    assert [answer.odd_index for answer in read_answers(paths)] == [2, 2, None, 0]
