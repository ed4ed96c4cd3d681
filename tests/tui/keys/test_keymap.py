import pytest

from oddly.tui.keys.keymap import Keymap


@pytest.mark.parametrize(
    ("configured", "action_id", "expected"),
    [
        ({}, "app.help", ["question_mark", "f1"]),
        ({"player.next": "minus,plus,slash,at"}, "player.next", ["minus", "plus", "slash", "at"]),
        ({}, "playlists.smooth", ["S"]),
        ({"player.next": "j"}, "list.down", ["down"]),
        ({"player.next": "a"}, "question.hear_a", ["a"]),  # Dialogs have their own keys.
        ({"playlists.remove": "u"}, "playlists.undo", []),
        ({"playlists.remove": "u"}, "taste.undo", ["u"]),
        ({"list.sort": "S,f5"}, "playlists.smooth", ["S"]),
        ({"queue.clear": "R"}, "player.something", []),  # Shadowed in the queue view.
        ({"playlists.undo": "v,f5"}, "playlists.undo", ["f5"]),  # The table receives "v" first.
        ({"excerpts.close": "a"}, "test.hear_a", []),
    ],
)
def test_only_keys_that_always_work_are_advertised(home, configured, action_id, expected):
    assert Keymap(configured, home).get_unshadowed_keys(action_id) == expected


def test_a_key_that_one_view_takes_keeps_its_global_action_in_the_others(home):
    assert "n" in Keymap({"queue.clear": "n"}, home).get_keys("player.next")


def test_a_hint_in_a_text_input_skips_keys_that_would_be_typed(home):
    keymap = Keymap({}, home)
    assert keymap.describe_key("app.help") == "?"
    assert keymap.describe_key("app.help", is_typing=True) == "f1"
