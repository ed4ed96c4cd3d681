import json

import numpy as np
import pytest

from tests.libraries import add_answers


def test_asking_answering_and_resetting_from_the_shell(scanned, oddly, tmp_path):
    def export_vectors(*options):
        oddly("vectors", tmp_path / "vectors.npz", *options)
        with np.load(tmp_path / "vectors.npz") as archive:
            return archive["vectors"]

    default = export_vectors()
    paths = [track["path"] for track in json.loads(oddly("taste", "ask", "--json").stdout)]
    assert "1 answer" in oddly("taste", "answer", *paths).stdout
    personal = export_vectors()
    assert not np.array_equal(personal, default)
    (answer,) = json.loads(oddly("taste", "answers", "--json").stdout)
    assert (answer["ids"][answer["odd"]], answer["weight"]) == (
        scanned.library.resolve_track(paths[2]).id,
        1,
    )
    status = json.loads(oddly("taste", "status", "--json").stdout)
    assert (status["answers"], status["verdict"]) == (1, "too early to tell")
    assert "brightness" in oddly("taste", "status").stdout

    for reply in "", "n\n":
        assert "nothing was changed" in oddly("taste", "reset", input=reply, status=1).stderr
    backup = json.loads(oddly("taste", "reset", "--json", "--yes").stdout)["backup"]
    np.testing.assert_array_equal(export_vectors(), default)
    assert "Imported 1 answer" in oddly("--taste", "party", "taste", "import", backup).stdout
    np.testing.assert_array_equal(export_vectors("--taste", "party"), personal)

    oddly("taste", "use", "party")
    assert oddly("taste", "list").stdout == "  main  (0 answers)\n* party  (1 answer)\n"
    oddly("taste", "forget", "1")
    assert scanned.taste.get_data().answers == ()


def test_thesis_method_drives_status_similar_and_mix(scanned, oddly):
    def run_json(*arguments):
        return json.loads(oddly(*arguments, "--json").stdout)

    assert run_json("taste", "method") == {"taste": "main", "method": "bayesian"}
    add_answers(scanned)
    seed = scanned.library.snapshot.tracks[0].id
    bayesian_neighbours = run_json("similar", seed)
    assert "uses the thesis method" in oddly("taste", "method", "thesis").stdout
    status = run_json("taste", "status")
    assert (status["teaching"], status["trust"]) == (6, None)
    assert all(facet["low"] == pytest.approx(facet["high"], abs=1e-4) for facet in status["facets"])
    assert run_json("similar", seed) != bayesian_neighbours
    assert len(run_json("mix", "--mood", "calm", "-n", "5")) == 5


def test_invalid_arguments_print_one_error_line(scanned, oddly, tmp_path):
    first, second = (track.id for track in scanned.library.snapshot.tracks[:2])
    (tmp_path / "other.json").write_text("[1]")
    for arguments, message in (
        (["taste", "answer", first, second, first], "three different tracks"),
        (["taste", "import", tmp_path / "other.json"], "not a taste export"),
        (["similar", first, "--taste", "wrok"], "no taste named 'wrok'"),
    ):
        (line,) = oddly(*arguments, status=1).stderr.splitlines()
        assert message in line
    assert scanned.taste.get_data().answers == ()


def test_imported_answers_are_named_from_the_library(oddly, scanned, tmp_path):
    oddly("taste", "answer", '"beat 1"', '"beat 2"', '"beat 3"')
    expected = oddly("taste", "answers").stdout
    oddly("taste", "export", tmp_path / "mine.json")
    oddly("taste", "use", "party")
    oddly("taste", "import", tmp_path / "mine.json")
    assert "beat 3" in expected and oddly("taste", "answers").stdout == expected
