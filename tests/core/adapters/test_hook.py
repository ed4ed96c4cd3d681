import sys

from tests.audio_capture import wait_until


def test_the_hook_receives_fields_as_variables(player_fixture, audio_path, title, tmp_path):
    output_path = tmp_path / "output"
    script = "import os, sys; open(sys.argv[1], 'w').write(os.environ['ODDLY_TITLE'])"
    command = [sys.executable, "-c", script, str(output_path)]
    player = player_fixture.start_player(on_song_change=command)
    player.queue.add_references([str(audio_path)], "now")
    wait_until(lambda: output_path.exists() and output_path.read_text() == title)


def test_a_missing_hook_is_reported(player_fixture):
    player_fixture.start_player(player_fixture.add_tones(300), on_song_change=["/no/such/hook"])
    [message] = wait_until(lambda: player_fixture.error_messages)
    assert message == "cannot run the hook /no/such/hook: No such file or directory"
