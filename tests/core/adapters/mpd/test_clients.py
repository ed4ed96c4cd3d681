"""Real clients, for the behaviour that the differential test cannot compare."""

import asyncio
import io
import shutil
import subprocess

import mediafile
import pytest
from mpd import CommandError
from PIL import Image

from oddly.core.settings import MpdSettings
from tests.audio_capture import wait_until
from tests.audio_files import make_tone, write_audio
from tests.mpd_servers import wait_for_server
from tests.player_fixture import get_titles
from tests.scanning import scan_tags

needs_mpc = pytest.mark.skipif(not shutil.which("mpc"), reason="needs mpc")


@pytest.fixture
def run_mpc(socket_path):
    def run_mpc(*arguments):
        command = ["mpc", "--host", socket_path, "--format", "%title%", *arguments]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    return run_mpc


@needs_mpc
def test_mpc_edits_and_plays_the_players_queue(player, player_fixture, run_mpc):
    run_mpc("add", "Ann/Dawn")
    run_mpc("play", "2")
    wait_until(lambda: player_fixture.capture.has_tone(400))
    run_mpc("insert", "top.flac")
    run_mpc("del", "1")
    assert run_mpc("playlist") == get_titles(player) == ['Say "hi"', "東京 morning", "It's 100%"]
    assert run_mpc("next")[0] == "東京 morning"
    run_mpc("seek", "50%")
    assert player.playback.get_status().position_seconds >= 33
    assert run_mpc("search", "title", "EVEN") == ["Evening"]
    run_mpc("save", "mine")
    assert len(player.playlists.get_playlist("mine").items) == 3
    assert "mine" in run_mpc("lsplaylists")


@needs_mpc
async def test_update_waits_until_new_files_are_listed(player_fixture, socket_path, run_mpc):
    player_fixture.add_tones(300, seconds=1)
    async with player_fixture.serve_player(mpd=MpdSettings(str(socket_path))) as player:
        player.scan.set_paused(True)
        player.library.add_roots([player_fixture.music_directory])
        await asyncio.to_thread(wait_for_server, socket_path)
        player_fixture.write_audio("new.wav", make_tone(500, 1))
        await asyncio.to_thread(run_mpc, "--wait", "update")
        assert len(await asyncio.to_thread(run_mpc, "listall")) == 2


def test_consume_and_single_apply_when_tracks_end(player_fixture, start_server, connect_client):
    player_fixture.add_tones(300, 400, 500, seconds=0.6)
    player, client = start_server(), connect_client()
    client.add("")
    client.consume(1)
    client.single("oneshot")
    client.play()
    wait_until(lambda: client.status()["state"] == "stop")
    assert (get_titles(player), client.status()["single"]) == (["400", "500"], "0")
    client.play()
    wait_until(lambda: not client.playlistinfo())
    client.add("")
    client.consume(0)
    client.single(1)
    client.play()
    wait_until(lambda: client.status()["state"] == "stop")
    assert (client.status()["single"], client.currentsong()["title"]) == ("1", "400")


def test_modes_are_restored_only_with_the_server(player, player_fixture, connect_client):
    client = connect_client()
    client.consume(1)
    client.single(1)
    player.player_state.request_save()
    player.storage_executor.flush(10)
    queue = player_fixture.start_player(mpd=player.settings.mpd).queue.snapshot
    assert (queue.is_consuming, queue.is_stop_persistent) == (True, True)
    queue = player_fixture.start_player().queue.snapshot
    assert (queue.is_consuming, queue.stops_after_current) == (False, False)


def test_a_range_moves_forward_past_the_current_song(player, connect_client):
    client = connect_client()
    client.add("Ann")
    client.play(2)
    client.move((0, 2), "+0")
    assert get_titles(player) == ["It's 100%", "Morning", 'Say "hi"', "Evening"]
    assert client.currentsong()["pos"] == "0"


def test_random_mode_plays_each_song_once_and_keeps_the_positions(player, connect_client):
    client = connect_client()
    for _ in range(3):
        client.add("")
    client.play(5)
    client.random(1)
    client.add("Ann/Dusk")
    client.move(6, 0)
    songs, indices = client.playlistinfo(), [int(client.status()["song"])]
    client.play(9)
    while (status := client.status())["state"] == "play":
        indices.append(int(status["song"]))
        assert status["songid"] == songs[indices[-1]]["id"]
        client.next()
        assert client.status().get("song") == status.get("nextsong")
    assert indices[:2] == [6, 9]
    assert sorted(indices) == list(range(len(songs)))
    assert indices[2:] != sorted(indices[2:])
    client.random(0)
    assert client.playlistinfo() == songs
    assert get_titles(player) == [song["title"] for song in songs]


def test_the_auto_queue_fills_behind_added_songs(
    scanned, player_fixture, start_server, connect_client
):
    player_fixture.paths = scanned.paths
    player, client = start_server(auto_queue=True), connect_client()
    first, second = (song["file"] for song in client.search("title", "")[:2])
    client.add(first)
    client.play()
    client.pause(1)
    wait_until(lambda: len(client.playlistinfo()) == 11)
    entry_id = client.addid(second)
    wait_until(lambda: client.status()["nextsongid"] == entry_id)
    assert all(entry.is_automatic for entry in player.queue.snapshot.entries[2:])


def test_generated_and_smart_playlists_are_read_only(
    scanned, player_fixture, start_server, connect_client
):
    player_fixture.paths = scanned.paths
    player, client = start_server(), connect_client()
    player.playlists.create_playlist("smart", query="year:2001")
    assert {song["date"] for song in client.listplaylistinfo("smart")} == {"2001"}
    client.load("smart", (0, 1))
    client.play()
    client.pause(1)
    for name in "smart", "[Mood] calm", "[Like the current track]":
        assert name in [playlist["playlist"] for playlist in client.listplaylists()]
        uris = client.listplaylist(name)
        client.load(name)
        assert uris
        assert [song["file"] for song in client.playlistinfo()[-len(uris) :]] == uris
        with pytest.raises(CommandError, match="read-only"):
            client.playlistadd(name, uris[0])


def test_stored_playlists_are_edited_by_position(player, connect_client):
    client = connect_client()
    client.playlistadd("mine", "Ann/Dawn")
    client.playlistadd("mine", "top.flac", 1)
    client.playlistmove("mine", 0, 3)
    client.playlistdelete("mine", (1, 3))
    client.searchaddpl("mine", "title", "evening")
    assert client.listplaylist("mine") == ["top.flac", "Ann/Dawn/1.flac", "Ann/Dusk/1.flac"]


def test_covers_arrive_in_chunks(player, player_fixture, connect_client):
    Image.radial_gradient("L").save(buffer := io.BytesIO(), "PNG")
    (player_fixture.music_directory / "Ann/Dawn/cover.png").write_bytes(buffer.getvalue())
    tagged = mediafile.MediaFile(player_fixture.music_directory / "Ann/Dusk/1.flac")
    tagged.art = buffer.getvalue()
    tagged.save()
    client = connect_client()
    client.binarylimit(1000)
    assert client.albumart("Ann/Dawn/1.flac")["binary"] == buffer.getvalue()
    assert client.readpicture("Ann/Dusk/1.flac")["binary"] == buffer.getvalue()
    assert client.readpicture("top.flac") == {}
    with pytest.raises(CommandError, match=r"\[50@0\]"):
        client.albumart("top.flac")


def test_stickers_follow_a_moved_file_and_include_the_rating(
    player, player_fixture, connect_client
):
    client, directory = connect_client(), player_fixture.music_directory
    client.sticker_set("song", "top.flac", "rating", "07")
    client.sticker_set("song", "top.flac", "note", "a=b")
    (directory / "top.flac").rename(directory / "moved.flac")
    player_fixture.scan_tracks()
    assert client.sticker_list("song", "moved.flac") == {"note": "a=b", "rating": "7"}
    assert list(player.ratings.get_ratings_by_id().values()) == [3.5]
    matches = client.sticker_find("song", "", "rating", ">", "6")
    assert matches == [{"file": "moved.flac", "sticker": "rating=7"}]
    assert client.sticker_find("song", "Ann", "note") == []
    client.sticker_delete("song", "moved.flac")
    assert client.sticker_list("song", "moved.flac") == player.ratings.get_ratings_by_id() == {}


def test_names_and_tags_cannot_break_the_framing(player_fixture, start_server, connect_client):
    title = "a\nOK\nACK " + "東" * 3000
    player_fixture.write_audio("x\nOK\ncaf\udce9.flac", make_tone(300, 1), title=title)
    player_fixture.scan_tracks()
    player, client = start_server(), connect_client()
    (song,) = client.listallinfo()
    assert song["file"] == "x%0AOK%0Acaf%E9.flac"
    assert song["title"].startswith("a OK ACK 東")
    assert len(song["title"].encode()) < 4000
    client.add(song["file"])
    assert len(get_titles(player)) == 1


def test_several_roots_and_cue_tracks_have_distinct_uris(
    player_fixture, start_server, connect_client, tmp_path
):
    roots = [tmp_path / name / "music" for name in "ab"]
    write_audio(roots[0] / "one.flac", make_tone(300, 1))
    write_audio(roots[1] / "disc.flac", make_tone(400, 20))
    tracks = "".join(f"TRACK 0{n} AUDIO\nINDEX 01 00:{10 * n - 10:02}:00\n" for n in (1, 2))
    (roots[1] / "disc.cue").write_text(f'FILE "disc.flac" WAVE\n{tracks}')
    services = player_fixture.start_player()
    services.library.add_roots(roots)
    scan_tags(services)
    start_server()
    client = connect_client()
    assert client.list("file") == [
        {"file": uri}
        for uri in ("music/one.flac", "music 2/disc.flac/track0001", "music 2/disc.flac/track0002")
    ]
    client.add("music 2/disc.flac/track0002")
    assert client.playlistinfo()[0]["range"].startswith("10.000-")


def test_the_only_output_stays_enabled(player, connect_client):
    client = connect_client()
    assert client.outputs()[0]["outputenabled"] == "1"
    with pytest.raises(CommandError, match="always enabled"):
        client.toggleoutput(0)


def test_audio_is_the_format_that_is_sent(song_uris, start_server, connect_client):
    player, client = start_server(even_loudness=False), connect_client()
    client.add(song_uris[0])
    client.play()
    wait_until(lambda: client.status()["audio"] == "8000:16:2")
    player.playback.set_equaliser("bass")
    wait_until(lambda: client.status()["audio"] == "8000:f:2")
