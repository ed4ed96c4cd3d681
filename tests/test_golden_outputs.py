"""The real command, run on the data of release 0.1.0, prints what that release printed."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from oddly.core.playback.state_store import PlayerStateStore
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from tests.driving import ODDLY_COMMAND, run_in_terminal
from tests.golden import (
    assert_contains,
    assert_same_structure,
    install_release_data,
    read_recording,
)
from tests.scanning import scan_tags


@pytest.fixture(autouse=True)
def _release_data(tmp_path):
    install_release_data(tmp_path)


@pytest.fixture
def replay(tmp_path, oddly):
    """Run the commands of a recording, and compare each output with the recorded one."""

    def replay_recording(name):
        for command in read_recording(tmp_path, name):
            result = oddly(*command["arguments"], "--json")
            assert "backup" not in result.stderr
            expected = without_shared_id(command["output"])
            assert_contains(json.loads(result.stdout), expected, " ".join(command["arguments"]))

    return replay_recording


def without_shared_id(output):
    """Drop the expected id of the second of the two recordings that release 0.1.0 gave one id."""
    for row in output:
        if isinstance(row, dict) and row.get("title") == "instrumental":
            del row["id"]
    return output


def test_user_data_is_unchanged(replay):
    for name in "user-data", "added-dates", "edits":
        replay(name)


@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_shared_id_goes_to_the_same_recording_in_any_reading_order(tmp_path, is_reversed):
    shutil.rmtree(tmp_path / "home" / "cache")
    services = Services(AppPaths.from_environment())
    scan_tags(services, batch_size=1, is_reversed=is_reversed)
    titles = {track.id: track.title for track in services.library.snapshot.tracks}
    assert titles["6dae417e89ff207b"] == "vocal"


def test_the_metric_is_similar_after_the_new_analysis(tmp_path, oddly):
    oddly("scan")
    for command in read_recording(tmp_path, "metric"):
        output = json.loads(oddly(*command["arguments"], "--json").stdout)
        recorded = command["output"]
        if isinstance(recorded, list):  # Only CUE tracks have some keys, and ranks may differ.
            recorded = [next(row for row in recorded if "start" not in row)]
        assert_same_structure(output, recorded, " ".join(command["arguments"]))
    expected = read_recording(tmp_path, "distances")
    with np.load(tmp_path / "vectors.npz") as archive:
        assert archive["paths"].tolist() == expected["paths"]
        assert np.corrcoef(pdist(archive["vectors"]), expected["distances"])[0, 1] > 0.9


def test_answers_about_deleted_files_are_still_fitted(tmp_path, oddly):
    (expected,) = (
        command["output"]["teaching"]
        for command in read_recording(tmp_path, "metric")
        if command["arguments"] == ["taste", "status"]
    )
    for name in "beat", "drone":
        shutil.rmtree(tmp_path / "music" / name)
    oddly("scan")
    assert json.loads(oddly("taste", "status", "--json").stdout)["teaching"] == expected > 0


@pytest.mark.parametrize("has_cache", [True, False])
def test_user_data_is_complete_after_a_scan(replay, tmp_path, oddly, has_cache):
    if not has_cache:
        shutil.rmtree(tmp_path / "home" / "cache")
    oddly("scan")
    replay("user-data")
    if has_cache:
        replay("added-dates")
    paths = AppPaths.from_environment()
    (silence,) = json.loads(oddly("list", "title:silence", "--json").stdout)
    assert PlayerStateStore(paths).load_state().bookmarks == {silence["id"]: 754.5}


def test_added_dates_survive_deleting_the_cache_after_the_upgrade(replay, tmp_path, oddly):
    oddly("list")
    shutil.rmtree(tmp_path / "home" / "cache")
    oddly("scan", "--json")
    replay("added-dates")


def test_the_player_restores_its_queue_position_and_modes(replay):
    with run_in_terminal() as player:
        player.wait_for_text("outside")
        replay("player")


def test_outputs_with_variable_values_keep_their_keys(tmp_path, oddly):
    oddly("scan")
    oddly("taste", "import", tmp_path / "export.json", "--taste", "imported")
    for command in read_recording(tmp_path, "variable"):
        # The exit status of `doctor` depends on the machine's audio device.
        result = subprocess.run(
            [*ODDLY_COMMAND, *command["arguments"], "--json"], capture_output=True
        )
        location = f"{command['arguments']}: {result.stderr}"
        assert result.stdout, location
        assert_same_structure(json.loads(result.stdout), command["output"], location)
