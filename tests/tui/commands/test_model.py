import json
import os
import shutil

import numpy as np

from oddly.core.features.descriptors.model_file import get_model_path
from oddly.core.metric.model import MetricModel
from oddly.core.taste.export_file import write_export
from oddly.core.taste.records import TasteData
from oddly.core.training.corpus import VOTES_FILE_NAME
from tests.tastes import make_answer


def export_answers(services, path, count, version=None):
    """Answers that call the track of another style the odd one."""
    rng, answers = np.random.default_rng(count), []
    for _ in range(count):
        similar_ids, other_ids = (
            rng.permutation(
                [track.id for track in services.library.snapshot.tracks if track.genre == style]
            )
            for style in rng.permutation(["drone", "beat", "bells"])[:2]
        )
        ids = [*similar_ids[:2].tolist(), str(other_ids[0])]
        raw = services.feature_cache.read_raw(ids)
        answers.append(make_answer(ids, version=version or services.feature_cache.version, raw=raw))
    write_export(path, TasteData(tuple(answers)))
    return path


def test_new_model_causes_reanalysis_and_keeps_the_answers(scanned, songs, oddly, tmp_path):
    oddly("taste", "answer", *(track.id for track in scanned.library.snapshot.tracks[:3]))
    trained = oddly("model", "train", songs, "--search", "1", "-o", tmp_path / "new.npz", "--json")
    assert json.loads(trained.stdout)["feature_version"] != scanned.feature_cache.version
    assert trained.stderr.count("sparsity") == 2
    options = {"env": os.environ | {"ODDLY_MODEL": str(tmp_path / "new.npz")}}
    assert "18 newly analysed" in oddly("scan", **options).stdout
    assert json.loads(oddly("taste", "status", "--json", **options).stdout)["answers"] == 1
    nearest = oddly("similar", songs / "bells/1.flac", "-n", "3", **options).stdout.splitlines()
    assert ["/bells/" in path for path in nearest] == [True] * 3
    assert "is left out" in oddly("model", "evaluate", songs, "--splits", "1", **options).stdout


def test_moods_follow_the_votes_that_a_model_was_trained_on(scanned, songs, oddly, tmp_path):
    directory, model = shutil.copytree(songs, tmp_path / "songs"), tmp_path / "new.npz"
    # Unlike the shipped model's listeners, these are calmed by the beat.
    votes = {"beat": "0,9", "bells": "9,0", "drone": "4,1"}
    rows = [
        f"{path.relative_to(directory)},9,{votes[path.parent.name]}"
        for path in directory.glob("*/*")
    ]
    (directory / VOTES_FILE_NAME).write_text("\n".join(["file,listeners,tension,calmness", *rows]))
    oddly("model", "train", directory, "--keep-features", "-o", model)
    options = {"env": os.environ | {"ODDLY_MODEL": str(model)}}
    assert "/beat/" in oddly("mix", "--mood", "calm", "-n", "1", **options).stdout
    assert "/bells/" in oddly("mix", "--mood", "tense", "-n", "1", **options).stdout
    assert "analysed for 'sad'" in oddly("mix", "--mood", "sad", status=1, **options).stderr


def test_answers_of_several_people_are_pooled_once_each(scanned, songs, oddly, tmp_path):
    files = [export_answers(scanned, tmp_path / f"{count}.json", count) for count in (6, 7)]
    files += [files[0], export_answers(scanned, tmp_path / "old.json", 2, "old")]
    outputs = [tmp_path / "first.npz", tmp_path / "again.npz"]
    for output in outputs:
        result = oddly("model", "train", "--answers", *files, songs, "-o", output, "--json")
    report = json.loads(result.stdout)
    assert (report["answers"], report["feature_version"]) == (13, scanned.feature_cache.version)
    assert "skipping 2 answers" in result.stderr
    first, second = map(MetricModel.read, outputs)
    assert first.version == second.version
    assert np.count_nonzero(first.scales[first.facet_columns["overall"].stop :])


def test_evaluate_scores_every_method(scanned, songs, oddly, tmp_path):
    answers = export_answers(scanned, tmp_path / "answers.json", 10)
    command = "model", "evaluate", songs, "--splits", "1", "--answers", answers, "--json"
    report = json.loads(oddly(*command).stdout)
    methods = {"chance", "thesis features", "learnt features", "NCA", "default, refitted"}
    assert report["held_out"].keys() == methods
    shipped = report["whole"]["shipped default"]
    assert shipped["genre_precision"] > 0.9 > 0.5 > report["whole"]["chance"]["genre_precision"]
    assert shipped["within_genre_distance"] < shipped["overall_distance"]
    assert (len(shipped["knn_accuracy"]), shipped["artist_hit"]) == (20, None)
    assert report["answers"]["shipped default"] == report["answers"]["default, pooled"] == 1


def test_invalid_arguments_print_one_error_line(songs, oddly, tmp_path):
    for arguments, message in (
        (["train", tmp_path / "absent"], "is not a directory"),
        (["train", songs / "beat"], "too few usable tracks"),
        (["train", songs, "-o", "song.flac"], "must end in .npz"),
        (["train", songs, "--search", "2", "--keep-features"], "excludes"),
        (["evaluate", songs, "--answers", get_model_path()], "default.npz"),
    ):
        (line,) = oddly("model", *arguments, status=1, cwd=tmp_path).stderr.splitlines()
        assert message in line
