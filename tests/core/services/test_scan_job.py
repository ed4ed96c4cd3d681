import shutil

import numpy as np
import pytest

from oddly.core.features.musicnn.graph_file import get_graph_path
from oddly.core.features.worker_pool import WORKER_COUNT
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.services import read_scheduler, scan_job
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from tests.audio_files import make_song, write_audio


def run_scan(paths, *roots, **options):
    return Services(paths).scan.scan_library(roots, **options).progress


def compute_distances(paths):
    space = Services(paths).similarity.space
    rows = [space.rows[track_id] for track_id in sorted(space.ids)]
    return compute_pairwise_squared_distances(space.project_rows(rows))


@pytest.fixture
def unanalysed(scanned, home):
    shutil.rmtree(home.cache / "vectors")
    return scanned


def test_the_playing_track_is_analysed_while_analysis_is_paused(unanalysed):
    playing_id = max(unanalysed.library.snapshot.by_id)
    job = unanalysed.scan.create_job(lambda progress: None)
    job.is_paused = True
    job.prioritise_track(playing_id)
    job.run()
    assert unanalysed.feature_cache.get_processed_ids() == {playing_id}


@pytest.mark.skipif(WORKER_COUNT > 4, reason="so many workers finish before the interruption")
def test_an_interrupted_scan_keeps_its_results_and_resumes(unanalysed, home, monkeypatch):
    def interrupt_scan(progress):
        if progress.analysed_count:
            raise KeyboardInterrupt

    monkeypatch.setattr(scan_job, "REPORT_INTERVAL_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run_scan(home, on_progress=interrupt_scan)
    stored_count = len(unanalysed.feature_cache.get_processed_ids())
    assert 0 < stored_count < 18
    assert run_scan(home).analysed_count == 18 - stored_count


def test_a_tags_only_scan_leaves_analysis_for_the_next(home, songs):
    progress = run_scan(home, songs / "beat", is_tags_only=True)
    assert (progress.read_count, progress.analysed_count, progress.analysis_total) == (6, 0, 6)
    progress = run_scan(home)
    assert (progress.read_count, progress.success_count) == (0, 6)


def test_an_analysis_that_ran_out_of_memory_is_retried(home, songs, tmp_path, monkeypatch):
    (tmp_path / "out_of_memory.py").write_text("def analyse(*_): return bytearray(1 << 60)")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        patch.setattr(scan_job, "ANALYSE_FUNCTION", "out_of_memory:analyse")
        problems = run_scan(home, songs / "beat").problems
    assert ["MemoryError" in reason for reason in problems.values()] == [True] * 6
    assert run_scan(home).success_count == 6


def test_completed_copies_give_the_results_of_a_first_scan(home, tmp_path):
    music, reference_paths = tmp_path / "music", AppPaths.from_directory(tmp_path / "fresh")
    contents = {}
    for seed, suffix in enumerate([".flac", ".mp3", ".wav", ".opus", ".ogg"]):
        path = write_audio(music / f"{seed}{suffix}", make_song("beat", seed, 20), 22050)
        contents[path] = path.read_bytes()
        path.write_bytes(contents[path][: len(contents[path]) // 2])
    assert run_scan(home, music).success_count == len(contents)
    compute_distances(home)  # Fills the cache of embedded rows.
    for path, content in contents.items():
        path.write_bytes(content)
    run_scan(home)
    run_scan(reference_paths, music)
    actual, expected = (
        [(track.id, track.duration) for track in Services(paths).library.snapshot.tracks]
        for paths in (home, reference_paths)
    )
    assert actual == expected
    np.testing.assert_allclose(
        compute_distances(home), compute_distances(reference_paths), atol=1e-3
    )


def test_a_completed_preallocated_copy_replaces_its_cached_embedding(home, tmp_path):
    music, reference_paths = tmp_path / "music", AppPaths.from_directory(tmp_path / "fresh")
    for seed in range(3):
        path = write_audio(music / f"{seed}.flac", make_song("beat", seed, 20), 22050)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))  # Preallocated.
    run_scan(home, music)
    compute_distances(home)
    path.write_bytes(content)
    assert run_scan(home).success_count == 1
    run_scan(reference_paths, music)
    np.testing.assert_allclose(
        compute_distances(home), compute_distances(reference_paths), atol=1e-3
    )


def test_removed_tracks_stop_shaping_the_metric_and_return_without_analysis(home, songs, tmp_path):
    music = shutil.copytree(songs, tmp_path / "music")
    reference_paths = AppPaths.from_directory(tmp_path / "fresh")
    run_scan(home, music)
    expected = compute_distances(home)
    for number in 1, 2, 3:
        (music / f"beat/{number}.flac").rename(tmp_path / f"{number}.flac")
    run_scan(home)
    run_scan(reference_paths, music)
    np.testing.assert_allclose(
        compute_distances(home), compute_distances(reference_paths), atol=1e-3
    )
    for number in 1, 2, 3:
        (tmp_path / f"{number}.flac").rename(music / f"beat/{number}.flac")
    assert run_scan(home).analysed_count == 0
    np.testing.assert_allclose(compute_distances(home), expected, atol=1e-3)


def test_removing_a_root_removes_its_tracks_from_the_space_at_once(scanned, songs, home):
    scanned.library.remove_root(songs)
    assert not Services(home).similarity.space.ids


def test_without_the_network_no_track_fails_and_installing_it_runs_stage_2(
    scanned, home, graph_path
):
    track_ids = set(scanned.library.snapshot.by_id)
    assert set(scanned.tempo_key_cache.get_analysed_ids()) == track_ids
    assert not scanned.network_cache.get_processed_ids()
    before = compute_distances(home)
    get_graph_path(home).parent.mkdir()
    shutil.copy(graph_path, get_graph_path(home))
    progress = run_scan(home)
    assert (progress.analysed_count, progress.second_stage_count, progress.problems) == (0, 18, {})
    assert np.isfinite(scanned.network_cache.read_vectors(sorted(track_ids))).all()
    assert not np.allclose(compute_distances(home), before, atol=0.01)
    assert run_scan(home).success_count == 0


def test_changed_audio_is_analysed_again_by_every_extractor(home, tmp_path, installed_network):
    def read_outputs(paths):
        services = Services(paths)
        ids = list(services.library.snapshot.by_id)
        tempo = services.tempo_key_cache.read_output("tempo", ids)
        return np.hstack([tempo, services.network_cache.read_vectors(ids)])

    music, reference_paths = tmp_path / "music", AppPaths.from_directory(tmp_path / "fresh")
    path = write_audio(music / "a.flac", make_song("beat", 0, 20), 22050)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    run_scan(home, music)
    path.write_bytes(content)
    run_scan(home)
    shutil.copytree(get_graph_path(home).parent, get_graph_path(reference_paths).parent)
    run_scan(reference_paths, music)
    assert read_outputs(home) == pytest.approx(read_outputs(reference_paths))


def test_a_large_scan_defers_chroma_signatures_without_losing_matches(home, tmp_path, monkeypatch):
    monkeypatch.setattr(read_scheduler, "MAX_SINGLE_PASS_FILES", 0)
    monkeypatch.setattr(read_scheduler, "MIN_BATCHES_PER_WORKER", 1)
    music = tmp_path / "music"

    def write_songs(suffix, title_prefix):
        for seed in range(5):
            tags = {"title": f"{title_prefix} {seed}", "artist": "Band"}
            write_audio(music / f"{seed}{suffix}", make_song("bells", seed, 3), 22050, **tags)

    def list_ids():
        return sorted(Services(home).library.snapshot.by_id)

    def count_files_without_chroma():
        return len(Services(home).create_catalogue_update().find_locations_without_chroma())

    write_songs(".mp3", "Song")
    (music / "corrupt.flac").write_text("not audio")
    progress = run_scan(home, music, is_tags_only=True)
    assert (progress.read_count, len(progress.problems), count_files_without_chroma()) == (6, 1, 5)
    assert (run_scan(home).read_count, count_files_without_chroma()) == (0, 0)
    expected_ids = list_ids()
    for path in music.glob("*.mp3"):
        path.unlink()
    write_songs(".flac", "Retitled")  # Only the signatures connect these with the MP3s.
    assert run_scan(home, is_tags_only=True).read_count == 5
    assert list_ids() == expected_ids
