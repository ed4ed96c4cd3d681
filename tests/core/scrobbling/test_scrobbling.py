import json
import logging
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from oddly.core.errors import OddlyError
from oddly.core.library.unregistered_tracks import read_file
from oddly.core.scrobbling import lastfm, sender
from oddly.core.scrobbling.listens import read_listen
from oddly.core.scrobbling.protocol import PROVIDERS
from oddly.core.services.container import Services
from oddly.core.store.schemas.scrobbling import Listen
from tests.audio_capture import wait_until
from tests.audio_files import make_tone, write_audio
from tests.driving import run_app
from tests.scrobble_servers import CREDENTIALS, TOKEN, ScrobbleServer, make_scrobble_result

TITLES = ["first", "zwölf & co", "third"]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(lastfm, "APPROVAL_POLL_SECONDS", 0.01)
    monkeypatch.setattr(sender, "MIN_BACKOFF_SECONDS", 0.01)
    with ScrobbleServer() as instance:
        yield instance
        instance.shutdown()


def log_in(paths, server, name="listenbrainz"):
    services = Services(paths)
    services.scrobble_accounts.log_in(name, CREDENTIALS[name], server.url, lambda _: None)
    return services.scrobble_stores[name]


def fill_outbox(store):
    for index, title in enumerate(TITLES):
        store.add_listen(Listen(1_700_000_000 + index, "Band", title))


@contextmanager
def run_sender(name, store):
    messages = []
    instance = sender.ListenSender(name, store, messages.append)
    instance.wake()
    try:
        yield instance, messages
    finally:
        instance.close(5)


@pytest.mark.parametrize(
    ("name", "status", "body", "is_retried"),
    [
        ("listenbrainz", None, "", True),
        ("listenbrainz", 503, "<html>", True),
        ("listenbrainz", 200, "<html>", True),
        ("listenbrainz", 429, {"error": "Too many requests"}, True),
        ("listenbrainz", 302, {}, True),
        ("listenbrainz", 400, {"error": "Invalid listen"}, False),
        ("listenbrainz", 409, {"error": "Duplicate timestamp"}, False),
        ("lastfm", 503, {"error": 11}, True),
        ("lastfm", 200, {"error": 16}, True),
        ("lastfm", 429, {"error": 29}, True),
        ("lastfm", 400, {"error": 6}, False),
        ("lastfm", 200, make_scrobble_result(3), False),
    ],
)
def test_a_failure_is_retried_in_order_or_skipped(home, server, name, status, body, is_retried):
    fill_outbox(store := log_in(home, server, name))
    headers = {"Location": f"{server.url}/1/validate-token"}
    server.failures[TITLES[1]] = [(status, body, headers)] * 2
    with run_sender(name, store):
        wait_until(lambda: not store.read_listens())
    assert server.titles == (TITLES if is_retried else TITLES[::2])


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("listenbrainz", (401, {"error": f"Invalid token {TOKEN}"}, {})),
        ("listenbrainz", (429, {}, {"X-RateLimit-Reset-In": "600"})),
        ("lastfm", (403, {"error": 9, "message": f"Invalid session {TOKEN}"}, {})),
        ("lastfm", (200, make_scrobble_result(5), {})),
    ],
)
def test_listens_are_kept_while_the_account_is_blocked(home, server, caplog, name, failure):
    caplog.set_level(logging.DEBUG)
    fill_outbox(store := log_in(home, server, name))
    server.failures[TITLES[0]] = [failure]
    with run_sender(name, store) as (instance, messages):
        last_error = wait_until(lambda: store.read_account().last_error)
        time.sleep(10 * sender.MIN_BACKOFF_SECONDS)
        assert (server.titles, len(store.read_listens())) == ([], 3)
        assert TOKEN not in f"{last_error} {messages} {caplog.text} {store.read_account()}"
        log_in(home, server, name)
        instance.wake()
        wait_until(lambda: server.titles == TITLES)


def test_the_player_sends_the_outbox_and_then_only_tagged_complete_plays(player_fixture, server):
    fill_outbox(log_in(player_fixture.paths, server))
    player_fixture.write_audio("1.flac", make_tone(300, 60), title="Skipped", artist="Band")
    player_fixture.write_audio("2 - Band - Guessed.flac", make_tone(400, 1))
    player_fixture.write_audio("3.flac", make_tone(500, 2.2), title="Heard", artist="Band")
    player = player_fixture.start_player(player_fixture.scan_tracks())
    wait_until(lambda: server.now_playing == ["Skipped"])
    skip_time = int(time.time())
    player.playback.skip_to_next()
    wait_until(lambda: "Heard" in server.titles)
    assert server.titles == [*TITLES, "Heard"]
    assert skip_time <= server.listens[-1]["time"] <= time.time() - 2
    assert server.listens[-1]["additional_info"]["duration"] == 2
    assert "Guessed" not in server.now_playing


def test_names_from_paths_and_placeholders_are_not_listens(tmp_path):
    def read_listens(name, **tags):
        path = write_audio(tmp_path / "Band" / "Album" / name, make_tone(300, 3), 44100, **tags)
        return [read_listen(track, None) for track in read_file(path, {})]

    assert read_listens("Band - Song.flac", title="Song") == [None]
    assert read_listens("01 Song.flac", artist="Band") == [None]
    (tmp_path / "Band" / "Album" / "disc.cue").write_text(
        'PERFORMER "Band"\nFILE "disc.flac" WAVE\nTRACK 01 AUDIO\nTITLE "One"\nINDEX 01 00:00:00\n'
        "TRACK 02 AUDIO\nINDEX 01 00:02:00\n"
    )
    named, unnamed = read_listens("disc.flac")
    assert (named.artist, named.title, named.album, unnamed) == ("Band", "One", "", None)


@pytest.mark.parametrize(
    ("duration", "listened", "expected"),
    [
        (200, 99, [False, False]),
        (200, 100, [True, True]),
        (900, 240, [True, True]),
        (30, 30, [True, False]),
        (0, 100, [False, False]),
    ],
)
def test_each_service_has_its_rule_for_a_complete_listen(duration, listened, expected):
    assert [p.is_listen_complete(duration, listened) for p in PROVIDERS.values()] == expected


def test_a_failed_login_stores_nothing(home, server):
    accounts = Services(home).scrobble_accounts
    for name, credentials, url, message in [
        ("listenbrainz", ["wrong"], server.url, "does not accept"),
        ("listenbrainz", ["two\nlines"], server.url, "ASCII characters"),
        ("listenbrainz", [TOKEN], server.url.replace("//", "//ada:pw@"), "must have the form"),
        ("lastfm", ["wrong", "wrong"], server.url, "error 13"),
    ]:
        with pytest.raises(OddlyError, match=message):
            accounts.log_in(name, credentials, url, print)
    assert not any(status.is_logged_in for status in accounts.list_statuses())


def test_the_token_is_in_one_private_file_until_logout(home, server, oddly):
    def find_token_files():
        paths = (path for path in home.data.rglob("*") if path.is_file())
        return [path for path in paths if TOKEN.encode() in path.read_bytes()]

    oddly("scrobble", "login", "listenbrainz", "--url", server.url, input=f"{TOKEN}\n")
    fill_outbox(Services(home).scrobble_stores["listenbrainz"])
    (path,) = find_token_files()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    status, _ = json.loads(oddly("scrobble", "status", "--json").stdout)
    assert (status["user"], status["pending"]) == ("ada", 3)
    assert "3 unsent listens" in oddly("scrobble", "logout").stdout
    assert find_token_files() == []


async def test_the_player_logs_in_without_showing_the_secret(scanned, home, server):
    async with run_app(home) as oddly:
        await oddly.press("ctrl+l", "down", "enter")
        await oddly.submit_prompt(server.url)
        assert oddly.app.focused.password
        for credential in CREDENTIALS["lastfm"]:
            await oddly.submit_prompt(credential)
        page = (await oddly.wait_until(lambda: oddly.app.screen.query("TextPage"))).first()
        unwrapped_text = "".join(line[-1][0] for line in page.generate_lines(60))
        assert "request-token" in unwrapped_text
        await oddly.wait_until(lambda: scanned.scrobble_stores["lastfm"].has_account)


def test_the_scrobbler_imports_no_http_or_tag_code():
    program = "import sys, oddly.core.adapters.scrobbler; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"http.client", "mutagen", "av"} & set(modules)
