import json

import pytest

from oddly.core.library.marks import Mark


@pytest.fixture
def run_mix(scanned, oddly):
    return lambda *arguments: json.loads(oddly("mix", "--json", *arguments).stdout)


def get_styles(tracks):
    return [track["title"].split()[0] for track in tracks]


def test_mix_keeps_the_seed_style_and_is_reproducible(run_mix, songs, tmp_path):
    arguments = songs / "beat/2.flac", "-n", "6", "--random-seed", "1"
    tracks = run_mix(*arguments, "-o", tmp_path / "mix.m3u8")
    assert tracks[0]["title"] == "beat 2" and get_styles(tracks) == ["beat"] * 6
    assert tracks[1]["reason"].startswith(("a similar ", "similar "))
    assert run_mix(*arguments) == tracks
    assert (tmp_path / "mix.m3u8").read_text().splitlines()[2::2] == [t["path"] for t in tracks]


def test_journey_and_multiple_seeds(run_mix, songs):
    tracks = run_mix(songs / "beat/1.flac", "--to", songs / "drone/1.flac", "-n", "5")
    assert (tracks[0]["title"], tracks[-1]["title"], len(tracks)) == ("beat 1", "drone 1", 5)
    assert set(get_styles(run_mix(songs / "beat", "--like", "album:bells", "-n", "8"))) == {
        "beat",
        "bells",
    }


def test_orders_a_playlist_and_whole_albums(run_mix, songs, tmp_path):
    names = [f"{songs}/{style}/{n}.flac" for n in (1, 2, 3) for style in ("beat", "drone")]
    (playlist := tmp_path / "list.m3u").write_text("\n".join(names))
    assert get_styles(run_mix(playlist, "--order")) == ["beat"] * 3 + ["drone"] * 3
    tracks = run_mix(songs / "bells/4.flac", "--albums", "-n", "2")
    assert len(tracks) == 12
    assert [track["title"] for track in tracks[:6]] == [f"bells {n}" for n in range(1, 7)]


def test_query_and_duration_limit_the_mix(run_mix):
    assert get_styles(run_mix("--within", "genre:drone", "--minutes", "1.1")) == ["drone"] * 5


def test_starts_from_a_mood(run_mix):
    assert get_styles(run_mix("--mood", "calm", "-n", "1")) != ["beat"]
    assert get_styles(run_mix("--mood", "tense", "-n", "1")) == ["beat"]


def test_exclusions_are_kept_shown_and_can_be_lifted(run_mix, oddly, scanned, songs):
    scanned.mark_store.set_mark(
        Mark.NEVER, [track.id for track in scanned.library.search_tracks("genre:bells")], True
    )
    (scanned.paths.config / "settings.toml").write_text('exclude = "genre:drone"')
    assert set(get_styles(run_mix(songs / "beat/1.flac", "-n", "10"))) == {"beat"}
    assert {track["reason"] for track in run_mix("--list-excluded")} == {
        "marked never to auto-play",
        "matches your exclusion query",
    }
    assert len(set(get_styles(run_mix("--include-excluded", "-n", "18")))) == 3
    assert "--include-excluded" in oddly("mix", "--within", "drone", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["nothing-like-this"], 1, "no track matches"),
        (["--within", "genre:polka"], 1, "no track matches"),
        (["--order"], 2, "reordering needs seeds"),
        (["--like", "beat", "--to", "title:drone 1"], 2, "a journey takes one seed"),
        (["--wander", "nan"], 2, "--wander"),
    ],
)
def test_error_names_the_cause(scanned, oddly, arguments, status, message):
    assert message in oddly("mix", *arguments, status=status).stderr


def test_album_longer_than_the_requested_duration_is_reported(scanned, oddly, songs):
    result = oddly("mix", songs / "beat/1.flac", "--albums", "--minutes", "1")
    assert "the mix lasts 1:12, not 1:00" in result.stderr
