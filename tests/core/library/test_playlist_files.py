import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oddly.core.errors import OddlyError
from oddly.core.library.library import Library
from oddly.core.library.playlist_files import format_m3u8, match_entries
from oddly.core.library.playlist_parser import MAX_ENTRY_COUNT, PlaylistEntry, read_entries
from oddly.core.library.text_files import MAX_TEXT_BYTES
from oddly.core.library.track import Track, escape_path

RELATIVE_PATHS = ["Björk/Début/01 Café.flac", "Other/b #2.flac", "Other/Début/01 Café.flac"]


@pytest.fixture
def tracks(tmp_path):
    return [Track(name, str(tmp_path), name) for name in RELATIVE_PATHS]


@pytest.fixture
def import_bytes(tmp_path):
    def run_import(content, tracks):
        (path := tmp_path / "list.m3u").write_bytes(content)
        return match_entries(path, read_entries(path), Library([tracks]))

    return run_import


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXTINF:1,x\n{root}/Björk/Début/01 Café.flac\n{root}/Other/b #2.flac\n",
        "Björk\\Début\\01 Café.flac\r\n\r\nOther\\b #2.flac",
        "./Other/../björk/début/01 CAFÉ.flac\rOther/b #2.flac\r",
        "D:\\My Music\\Björk\\Début\\01 Café.flac\r\nD:\\My Music\\Other\\b #2.flac\r\n",
        "file://{root}/Bj%C3%B6rk/De%CC%81but/01%20Caf%C3%A9.flac\nfile:{root}/Other/b%20%232.flac",
        "[playlist]\nFile2=Other/b #2.flac\nTitle2=x\nfile1=Björk/Début/01 Café.flac\nVersion=2\n",
    ],
)
def test_playlists_import_alike_however_they_were_saved(
    import_bytes, tracks, tmp_path, text, encoding
):
    result = import_bytes(text.format(root=tmp_path).encode(encoding), tracks)
    assert (result.tracks, result.missing) == (tracks[:2], [])


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXTINF:61,A, B - C\na.mp3\n#EXTINF:-1,\nb.mp3",
        '#EXTINF: 61.0 group="x, y", A, B - C\n\n#EXTGRP:z\n"a.mp3"\nb.mp3',
        "[playlist]\nLength1=61\nFile1=a.mp3\nTitle1=A, B - C\nFile2=b.mp3\nLength2=0",
    ],
)
def test_a_title_and_a_length_belong_to_one_entry(tmp_path, text):
    (path := tmp_path / "list.m3u").write_text(text)
    assert read_entries(path) == [PlaylistEntry("a.mp3", "A, B - C", 61), PlaylistEntry("b.mp3")]


def test_entries_that_name_no_track_or_several_are_reported(import_bytes, tracks):
    missing = ["gone.mp3", "http://radio.example/stream", "E:\\Début\\01 Café.flac", "x/b #2.flac"]
    result = import_bytes("\n".join(["Other/b #2.flac", *missing]).encode(), tracks)
    assert (len(result.tracks), result.missing) == (1, missing)


def test_a_link_names_its_target_and_another_existing_file_names_nothing(
    import_bytes, tracks, tmp_path
):
    for directory in tmp_path / "Other", tmp_path / "Backup/Other":
        directory.mkdir(parents=True)
        (directory / "b #2.flac").touch()
    (tmp_path / "link.flac").symlink_to(tracks[1].path)
    result = import_bytes(b"link.flac\nBackup/Other/b #2.flac", tracks)
    assert (result.tracks, result.missing) == ([tracks[1]], ["Backup/Other/b #2.flac"])


def test_cue_tracks_survive_an_export_and_a_move(import_bytes):
    tracks = [
        Track(title, "/old", "Piaf/Récital.flac", title, duration=60, start=start)
        for title, start in [("One", 0), ("Two", 60)]
    ]
    exported = format_m3u8(tracks[::-1])
    for library in tracks, [track._replace(root="/new") for track in tracks]:
        assert import_bytes(exported, library).tracks == library[::-1]
        assert import_bytes("/old/Piaf/Récital.cue".encode(), library).tracks == library


NAMES = st.text(
    st.characters(exclude_characters="/\0", exclude_categories=["Cs"]) | st.just("\udce9")
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(NAMES, st.text()), min_size=1, max_size=4))
def test_any_names_survive_an_export(import_bytes, names_and_titles):
    tracks = [
        Track(str(index), "/music", escape_path(f"{index}/{name}.mp3"), title)
        for index, (name, title) in enumerate(names_and_titles)
    ]
    exported = format_m3u8(tracks)
    assert len(exported.decode().splitlines()) == 1 + 2 * len(tracks)
    assert import_bytes(exported, tracks).tracks == tracks


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "no tracks"), (b"a.mp3", "none of"), (b"ID3\0\0", "is not an m3u")],
)
def test_a_file_that_gives_no_track_is_refused(import_bytes, tracks, content, message):
    with pytest.raises(OddlyError, match=message):
        import_bytes(content, tracks)


@pytest.mark.parametrize(
    ("line", "line_count", "message"),
    [
        (b"a", MAX_TEXT_BYTES + 1, "limit of 32 MB"),
        (b"a\n", 4_000_000, "limit of 200,000 entries"),
        (b"#\r", 4_000_000, "1,000,000 lines"),
        (b"a.mp3\r\n", MAX_ENTRY_COUNT + 1, "limit of 200,000 entries"),
        (b"File1=a\n", MAX_ENTRY_COUNT + 1, "limit of 200,000 entries"),
    ],
)
def test_a_playlist_past_a_limit_is_refused_unparsed(tmp_path, line, line_count, message):
    size = (path := tmp_path / "huge.m3u").write_bytes(line * line_count)
    tracemalloc.start()
    try:
        with pytest.raises(OddlyError, match=message):
            read_entries(path)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 5 * size
