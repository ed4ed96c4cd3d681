"""Installs the data of release 0.1.0 in a temporary directory, and compares `--json` outputs."""

import json
import os
import shutil
import zlib
from pathlib import Path

import pytest

from oddly.core.library.marks import Mark
from oddly.core.playback.state_store import PlayerStateStore
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from oddly.core.taste.invitations import InvitationBackoff

RELEASE_DIRECTORY = Path(__file__).with_name("stored") / "release-0.1.0"
RECORDED_DIRECTORY = b"/tmp/oddly-golden"
CHECKSUM_KEY = b',"checksum":'


def install_release_data(directory):
    """Copy the sample to `directory`, rewriting its paths. Return the home's paths."""
    shutil.copytree(RELEASE_DIRECTORY, directory, dirs_exist_ok=True)
    for path in directory.rglob("*"):
        if path.is_file() and RECORDED_DIRECTORY in (content := path.read_bytes()):
            content = content.replace(RECORDED_DIRECTORY, os.fsencode(directory))
            if CHECKSUM_KEY in content:
                body = content[: content.rindex(CHECKSUM_KEY)]
                content = b"%s%s%d}" % (body, CHECKSUM_KEY, zlib.crc32(body))
            path.write_bytes(content)
    return AppPaths.from_directory(directory / "home")


def read_user_data(paths):
    """Load every kind of user data, with the stores that the product uses."""
    services = Services(paths)
    library, registry = services.library.snapshot, services.taste_registry
    tastes = {name: registry.get_taste(name).get_data() for name in registry.list_names()}
    state_store = PlayerStateStore(paths)
    return {
        "roots": services.root_store.get_roots(),
        "added": {(track.relative_path, track.id): track.added for track in library.tracks},
        "playlists": services.playlists.list_playlists(),
        "marks": {mark: services.mark_store.get_track_ids(mark) for mark in Mark},
        "plays": services.history_store.get_plays(),
        "tastes": tastes,
        "vectors": [bytes(item.vector) for a in tastes["party"].answers for item in a.items],
        "current taste": registry.get_current().name,
        "invitation interval": InvitationBackoff(paths).get_track_interval(1),
        "player state": state_store.load_state(),
        "queue": state_store.load_entries(library),
    }


def read_recording(directory, name):
    return json.loads((directory / "outputs" / f"{name}.json").read_text())


def assert_contains(actual, expected, location):
    """Assert equality, except that objects in `actual` may have additional keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{location}: key {key!r} is missing"
            assert_contains(actual[key], value, f"{location}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), f"{location}: {actual}"
        for index, value in enumerate(expected):
            assert_contains(actual[index], value, f"{location}[{index}]")
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=0, abs=1e-3), location
    else:
        assert actual == expected, location


def assert_same_structure(actual, expected, location):
    """Assert that `actual` has the keys and JSON types of `expected`, ignoring the values."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{location}: key {key!r} is missing"
            assert_same_structure(actual[key], value, f"{location}.{key}")
    elif isinstance(expected, list):
        assert isinstance(actual, list) and (actual or not expected), location
        for actual_item, expected_item in zip(actual, expected, strict=False):
            assert_same_structure(actual_item, expected_item, f"{location}[]")
    elif type(expected) in (int, float):
        assert type(actual) in (int, float), location
    elif expected is not None:
        assert type(actual) is type(expected), location
