import shutil
from dataclasses import replace
from queue import SimpleQueue

import numpy as np
import pytest

from oddly.core.api import TasteChanged
from oddly.core.errors import OddlyError
from oddly.core.features.descriptors.layout import THESIS
from oddly.core.library.marks import Mark
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from oddly.core.taste.records import AnswerKind, PlaylistSource, TasteData, TasteMethod
from tests.audio_files import make_song, write_audio
from tests.libraries import add_answers, scan_library

for_each_method = pytest.mark.parametrize("method", TasteMethod)


def compute_distances(services):
    """Return the distances that a new process would use, in the order of track ids."""
    space = Services(services.paths).similarity.space
    points = space.project_rows([space.rows[track_id] for track_id in sorted(space.ids)])
    return np.linalg.norm(points[:, None] - points, axis=2)


def test_another_process_changes_the_space_on_reload(scanned):
    similarity, other = scanned.similarity, Services(scanned.paths)
    assert similarity.space is similarity.default_space
    add_answers(other, 1)
    assert similarity.reload_if_stale()
    assert similarity.space is not similarity.default_space
    assert similarity.space.features is similarity.default_space.features
    assert not similarity.reload_if_stale()
    other.named_tastes.use_taste("work")
    assert similarity.reload_if_stale()
    assert similarity.space is similarity.default_space


def test_every_write_publishes_an_event(scanned, tmp_path):
    taste, events = scanned.taste, SimpleQueue()
    scanned.events.subscribe(TasteChanged, events.put)

    def expect_event(result):
        events.get(timeout=10)
        return result

    answer = expect_event(taste.add_answer(taste.select_question(), 0))
    expect_event(taste.change_answer(answer, 1, [0, 0, 0]))
    removed = expect_event(taste.remove_answers(taste.get_data().answers))
    assert expect_event(scanned.named_tastes.use_taste("work")) == "work"
    expect_event(taste.restore_answers(removed))
    assert [answer.odd_index for answer in taste.get_data("main").answers] == [1]
    expect_event(scanned.listening_test.add_vote(*scanned.listening_test.create_comparison(0)))
    expect_event(scanned.named_tastes.set_method(TasteMethod.THESIS))
    expect_event(scanned.named_tastes.learn_from_groups("genre"))
    expect_event(
        scanned.named_tastes.import_taste(expect_event(scanned.named_tastes.reset_taste()))
    )
    expect_event(scanned.named_tastes.delete_taste("work"))
    assert scanned.named_tastes.list_tastes() == [("by genre", 0, False), ("main", 1, True)]


def test_predictions_are_made_before_the_answer_is_stored(scanned):
    tracks = map(scanned.library.resolve_track, ['"beat 1"', '"beat 2"', '"drone 1"'])
    answer = scanned.taste.add_answer(list(map(scanned.taste.get_clip, tracks)), 0)
    assert (answer.odd_index, answer.personal_guess, answer.default_guess) == (0, 2, 2)


@for_each_method
def test_questions_omit_noise_duplicates_exclusions_and_missing_files(home, tmp_path, method):
    music = tmp_path / "music"
    for name, style in ("one", "beat"), ("two", "drone"), ("three", "bells"):
        write_audio(music / f"{name}.flac", make_song(style, 1), 22050, title=name, artist=name)
    write_audio(music / "one.mp3", make_song("beat", 1), 22050, title="one", artist="one")
    write_audio(music / "noise.flac", np.random.default_rng(0).normal(0, 0.1, 12 * 22050), 22050)
    for name, style in ("never", "drone"), ("missing", "bells"):
        write_audio(music / f"{name}.flac", make_song(style, 2), 22050)
    services = scan_library(home, music)
    services.named_tastes.set_method(method)
    services.library.set_mark(Mark.NEVER, [services.library.resolve_track("never")], True)
    (music / "missing.flac").unlink()

    tracks_by_id = services.library.snapshot.by_id
    for answer in add_answers(services, 2):
        assert sorted(tracks_by_id[key].title for key in answer.track_ids) == [
            "one",
            "three",
            "two",
        ]
    with pytest.raises(OddlyError, match="no new question"):
        add_answers(services, 1)


def test_recent_question_uses_only_tracks_that_were_just_heard(scanned):
    track_ids = [track.id for track in scanned.library.snapshot.tracks[::4]]
    for track_id in track_ids[:2]:
        scanned.history_store.record_play(track_id, 12, False)
    scanned.history_store.record_play(track_ids[2], 3, True)
    assert scanned.taste.select_recent_question() is None
    scanned.history_store.record_play(track_ids[3], 40, True)
    clips = scanned.taste.select_recent_question()
    assert {clip.track.id for clip in clips} == {*track_ids[:2], track_ids[3]}
    assert scanned.taste.add_answer(clips, 0).weight == 1
    assert scanned.taste.select_recent_question() is None


def test_step_feedback_moves_the_pair_and_is_exported_and_undone(scanned, tmp_path):
    taste, untrained = scanned.taste, compute_distances(scanned)
    pair = list(map(scanned.library.resolve_track, ['"beat 1"', '"bells 1"']))
    rows = tuple(sorted(scanned.similarity.space.ids).index(track.id) for track in pair)
    distances = {}
    for is_good in True, False:
        answer = taste.add_step_feedback(*pair, is_good)
        distances[is_good] = compute_distances(scanned)[rows]
        scanned.named_tastes.export_taste(tmp_path / "taste.json")
        assert taste.get_status().validation.personal == []
        assert taste.remove_last_step_feedback().key == answer.key
    assert distances[True] < distances[False]
    np.testing.assert_array_equal(compute_distances(scanned), untrained)
    with pytest.raises(OddlyError, match="no feedback"):
        taste.remove_last_step_feedback()
    scanned.named_tastes.import_taste(tmp_path / "taste.json")
    assert [answer.kind for answer in Services(scanned.paths).taste.get_data().answers] == [
        AnswerKind.BAD_STEP
    ]


def test_neighbours_are_compared_with_the_default_and_an_undecided_answer_changes_nothing(scanned):
    taste, track = scanned.taste, scanned.library.snapshot.tracks[0]
    default, personal = taste.compare_neighbours(track, 17)
    assert personal == [] and track not in default
    assert "Nothing" in taste.describe_change(taste.add_answer(taste.select_question(), None))
    scanned.named_tastes.set_method(TasteMethod.THESIS)
    unchanged, personal = taste.compare_neighbours(track, 17)
    assert unchanged == default != personal


def test_too_few_eligible_tracks_raise(scanned):
    scanned.library.set_mark(Mark.NEVER, scanned.library.snapshot.tracks[2:], True)
    with pytest.raises(OddlyError, match=r"needs three .* has 2 such tracks"):
        scanned.taste.select_question()
    with pytest.raises(OddlyError, match="needs over 5"):
        scanned.listening_test.create_comparison()


@for_each_method
def test_metric_survives_cache_deletion_and_export(scanned, songs, tmp_path, method):
    scanned.named_tastes.set_method(method)
    untrained = compute_distances(scanned)
    add_answers(scanned)
    expected = compute_distances(scanned)
    assert np.abs(expected - untrained).max() > 0.01
    shutil.rmtree(scanned.paths.cache)
    np.testing.assert_allclose(compute_distances(scan_library(scanned.paths)), expected, atol=0.01)

    Services(scanned.paths).named_tastes.export_taste(export_path := tmp_path / "taste.json")
    other_paths = AppPaths.from_directory(tmp_path / "other")
    other = scan_library(other_paths, shutil.copytree(songs, tmp_path / "moved"))
    added = [other.named_tastes.import_taste(export_path)[1] for _ in range(2)]
    assert [len(data.answers) for data in added] == [6, 0]
    assert other.taste.get_data().method is method
    np.testing.assert_allclose(compute_distances(other), expected, atol=0.01)


def test_export_replaces_a_foreign_file_only_by_force_and_never_audio(scanned, tmp_path):
    for name, force, message in ("notes.json", False, "--force"), ("song.flac", True, "audio file"):
        (path := tmp_path / name).write_text("kept")
        with pytest.raises(OddlyError, match=message):
            scanned.named_tastes.export_taste(path, force)
        assert path.read_text() == "kept"
    for force in True, False:
        scanned.named_tastes.export_taste(tmp_path / "notes.json", force)
    assert scanned.named_tastes.import_taste(tmp_path / "notes.json")[0] == TasteData()


def test_import_keeps_the_method_of_a_taste_with_records(scanned, tmp_path):
    add_answers(scanned, 1)
    other = Services(scanned.paths, "other").named_tastes
    other.set_method(TasteMethod.THESIS)
    other.export_taste(tmp_path / "taste.json")
    scanned.named_tastes.import_taste(tmp_path / "taste.json")
    assert scanned.taste.get_data().method is TasteMethod.BAYESIAN


def test_thesis_method_starts_from_its_features_and_asks_across_genres(scanned):
    scanned.named_tastes.set_method(TasteMethod.THESIS)
    embedding_ids = sorted(scanned.similarity.default_space.ids)
    raw = scanned.feature_cache.read_raw(embedding_ids)[:, THESIS]
    space = scanned.similarity.space
    points = space.project_rows([space.rows[track_id] for track_id in embedding_ids])
    correlations = [np.corrcoef(pair)[0, 1] for pair in zip(raw.T, points.T, strict=True)]
    assert correlations == pytest.approx([1] * 53, abs=1e-3)
    for seed in range(5):
        assert len({clip.track.genre for clip in scanned.taste.select_question((), seed)}) == 3


@for_each_method
def test_answers_about_missing_tracks_are_still_fitted(scanned, tmp_path, method):
    add_answers(scanned)
    scanned.named_tastes.set_method(method)
    scanned.named_tastes.export_taste(export_path := tmp_path / "taste.json")
    empty = Services(AppPaths.from_directory(tmp_path / "empty"))
    empty.named_tastes.import_taste(export_path)
    status = empty.taste.get_status()
    assert (status.fitted_answer_count, status.facet_importances) == (6, [])
    assert np.isfinite(empty.similarity.space.transform).all()


def test_answers_of_another_feature_version_get_new_vectors(scanned, tmp_path):
    answers = add_answers(scanned)
    expected = compute_distances(scanned)
    scanned.named_tastes.reset_taste()
    for answer in answers:
        items = tuple(item._replace(vector=b"\0\0") for item in answer.items)
        stale = replace(answer, items=items, feature_version="0")
        scanned.similarity.taste.add_records(TasteData((stale,)))
    np.testing.assert_allclose(compute_distances(scanned), expected, atol=1e-5)
    renewed = scanned.named_tastes.export_taste(tmp_path / "taste.json").answers
    for answer, original in zip(renewed, answers, strict=True):
        assert answer.feature_version == original.feature_version
        assert [bytes(item.vector) for item in answer.items] == [
            item.vector for item in original.items
        ]


def test_comparison_has_two_sources_and_one_seed(scanned):
    def collect_sources():
        sources = set()
        for seed in range(12):
            first, second = scanned.listening_test.create_comparison(seed)
            assert first.source != second.source
            assert first.clips[0] == second.clips[0] and first.clips != second.clips
            assert len(set(first.clips)) == len(set(second.clips)) == 5
            sources |= {first.source, second.source}
        return sources

    assert collect_sources() == {PlaylistSource.DEFAULT, PlaylistSource.RANDOM}
    add_answers(scanned)
    assert collect_sources() == set(PlaylistSource)


def test_taste_is_learnt_from_playlists_and_exports_no_names(scanned, tmp_path):
    with pytest.raises(OddlyError, match="needs two playlists"):
        scanned.named_tastes.learn_from_groups("playlist")
    scanned.playlists.create_playlist("Morning", scanned.library.search_tracks("track:1..3"))
    scanned.playlists.create_playlist("Evening", query="track:4..6")
    tracks = sorted(scanned.library.snapshot.tracks, key=lambda track: track.id)
    is_morning = np.array([track.track_number < 4 for track in tracks])

    def measure_separation():
        distances = compute_distances(scanned)[is_morning]
        return distances[:, ~is_morning].mean() / distances[:, is_morning].mean()

    untrained = measure_separation()
    name = scanned.named_tastes.learn_from_groups("playlist")
    assert (name, measure_separation()) == ("by playlist", untrained)
    scanned.named_tastes.use_taste(name)
    assert measure_separation() > 1.02 * untrained
    add_answers(scanned, 1)
    scanned.named_tastes.export_taste(export_path := tmp_path / "taste.json")
    assert b"Morning" not in export_path.read_bytes()


@pytest.mark.parametrize("grouping", ["genre", "album"])
def test_tag_values_become_groups(scanned, grouping):
    scanned.named_tastes.learn_from_groups(grouping, "main")
    tracks_by_id, groups = scanned.library.snapshot.by_id, scanned.taste.get_data().groups
    albums = [{tracks_by_id[track_id].album for track_id in group.track_ids} for group in groups]
    assert sorted(map(tuple, albums)) == [("Beat",), ("Bells",), ("Drone",)]


def test_invitations_back_off_and_shrink_after_the_first_session(scanned):
    invitations = scanned.invitations
    assert [invitations.get_invitation_size(tracks_played) for tracks_played in (3, 4)] == [0, 10]
    invitations.ignore_invitation()
    assert [invitations.get_invitation_size(tracks_played) for tracks_played in (7, 8)] == [0, 10]
    add_answers(scanned, 10)
    assert (invitations.accept_invitation(True), invitations.accept_invitation(False)) == (1, 10)
    assert invitations.get_invitation_size(4) == 1
    assert (invitations.toggle_invitations(), invitations.get_invitation_size(100)) == (False, 0)
