import shutil

import numpy as np
import pytest

from oddly.core.errors import OddlyError
from oddly.core.library.track import Track
from oddly.core.training.corpus import VOTES_FILE_NAME, Corpus


def test_folds_share_no_artist_including_featured_ones():
    credits = ["a", "b", "a;b", "", ""] + [f"artist {n // 2}" for n in range(40)]
    tracks = [Track(str(n), "", "", credits=value) for n, value in enumerate(credits)]
    corpus = Corpus(tracks, ["x"] * 25 + ["y"] * 20, "tags", None, [])
    assert len(set(corpus.group_by_artist()[:5])) == 3
    for seed in range(5):
        one, other = corpus.split_folds(2, seed)
        names = [
            {name for row in np.flatnonzero(fold) for name in tracks[row].artists}
            for fold in (one, other)
        ]
        assert (one ^ other).all() and not names[0] & names[1]
        assert one[25:].sum() == 10


@pytest.mark.parametrize(
    "genres", [["x"] * 15 + ["y"], list("abcdefghijklmnop")], ids=["one", "all"]
)
def test_folds_accept_genres_with_a_single_track(genres):
    tracks = [Track(str(row), "", "", credits=str(row)) for row in range(16)]
    folds = Corpus(tracks, genres, "tags", None, []).split_folds(2, 0)
    assert [fold.sum() for fold in folds] == [8, 8]


def test_genres_come_from_directories_or_else_tags(songs, tmp_path):
    assert Corpus.read([songs]).genres_from == "folders"
    for path in songs.glob("*/*"):
        shutil.copy(path, (tmp_path / f"{path.parent.name}{path.stem}").with_suffix(".flac"))
    corpus = Corpus.read([tmp_path])
    assert (corpus.genres_from, set(corpus.genres)) == ("tags", {"beat", "bells", "drone"})
    assert [{kind for kind, _ in value} for value in corpus.get_labels()] == [
        {"genre", "artist", "album"}
    ] * 18


def test_votes_are_read_as_fractions_and_malformed_rows_raise(songs, tmp_path):
    directory = shutil.copytree(songs, tmp_path / "songs")
    rows = [f"{path.relative_to(directory)},8,2,4" for path in sorted(directory.glob("*/*"))]
    (directory / VOTES_FILE_NAME).write_text("\n".join(["file,listeners,joy,calm", *rows[1:]]))
    emotion_votes = Corpus.read([directory]).emotion_votes
    assert np.isnan(emotion_votes[0]).all() and (emotion_votes[1:] == [0.25, 0.5]).all()
    for row in "a,0,1,1", "a,many,1,1", "a,8,1", "a":
        (directory / VOTES_FILE_NAME).write_text("\n".join(["file,listeners,joy,calm", row, *rows]))
        with pytest.raises(OddlyError, match="not a table of votes"):
            Corpus.read([directory])
