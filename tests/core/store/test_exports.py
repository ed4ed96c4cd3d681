import os

import pytest

from oddly.core.errors import OddlyError
from oddly.core.store.exports import ExportStore, ForeignFileError


@pytest.fixture
def export(home):
    def write_export(path, text, force=False):
        with ExportStore(home).guard_destination(path, [".m3u8"], force=force) as target:
            target.write_text(text)

    return write_export


def test_only_an_unedited_export_or_an_empty_file_is_replaced(export, tmp_path):
    (path := tmp_path / "caf\udce9.m3u8").touch()
    export(path, "first")
    export(path, "second")
    path.write_text("edited")
    with pytest.raises(ForeignFileError, match="--force"):
        export(path, "third")
    assert path.read_text() == "edited"
    export(path, "third", force=True)
    export(path, "fourth")
    assert path.read_text() == "fourth"


def test_force_replaces_no_music_file_and_no_special_file(export, tmp_path):
    (song := tmp_path / "song.flac").write_text("audio")
    (link := tmp_path / "link.m3u8").symlink_to(song)
    os.mkfifo(pipe := tmp_path / "pipe.m3u8")
    for path, message in (song, "must end in"), (link, "must end in"), (pipe, "regular file"):
        with pytest.raises(OddlyError, match=message):
            export(path, "playlist", force=True)
    assert song.read_text() == "audio"
