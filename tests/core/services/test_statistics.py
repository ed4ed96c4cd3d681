import json
import time
from datetime import datetime

import pytest

from oddly.core.errors import OddlyError
from oddly.core.library.marks import Mark
from oddly.core.services.container import Services
from oddly.core.store.record_log import RecordLog
from oddly.core.store.schemas.history import Play
from oddly.core.store.schemas.imports import SourceRow
from oddly.tui.column_chart import render_chart
from tests.driving import run_app
from tests.sounds import store_sounds

DAY_SECONDS = 86_400


def store_plays(services, *plays):
    """Each play is a track, its end time and, optionally, True for a skip."""
    rows = [Play(track.id, end_time, 60.0, bool(rest)) for track, end_time, *rest in plays]
    RecordLog(services.paths.data / "plays.jsonl", Play).replace_rows(rows)
    return Services(services.paths)


def list_counts(statistics, name):
    return [(group.name, group.play_count) for group in statistics.rankings[name]]


@pytest.fixture
def tracks(scanned):
    albums = scanned.library.snapshot.albums
    return albums[0][0], albums[0][1], albums[1][0]


@pytest.fixture
def berlin_time():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def test_rankings_count_the_period_and_add_imports_only_to_all_time(scanned, tracks):
    (first, second, other), now = tracks, time.time()
    with scanned.imported_store.edit_data() as data:
        data.sources["cmus"] = SourceRow("cmus", play_counts={other.id: 10})
    plays = [(other, now - 9 * DAY_SECONDS), (first, now), *[(second, now)] * 2, (other, now, True)]
    service = store_plays(scanned, *plays).statistics
    week, all_time = (service.compute_statistics(period, 5) for period in ("week", "all"))
    assert list_counts(week, "artists") == [(second.artist, 2), (first.artist, 1)]
    assert list_counts(week, "genres") == [(first.genre, 3)]
    assert week.rankings["albums"][0].tracks == [second, first]
    assert week.format_summary() == "Last 7 days: 3 plays, 1 skip, 0.1 h"
    assert list_counts(all_time, "genres") == [(other.genre, 11), (first.genre, 3)]
    assert (all_time.play_count, all_time.imported_play_count) == (14, 10)


def test_sounds_are_ranked_by_the_words_that_describe_the_tracks(scanned, tracks):
    store_sounds(scanned)
    services = store_plays(scanned, *[(tracks[0], time.time())] * 3)
    groups = services.sound.list_sound_groups()
    expected = {word: 3 for word, find_ids in groups.items() if tracks[0].id in find_ids()}
    assert (
        dict(list_counts(services.statistics.compute_statistics("all", 99), "sounds")) == expected
    )
    assert expected


@pytest.mark.usefixtures("berlin_time")
def test_hours_and_months_are_local_across_a_clock_change(scanned, tracks):
    times = datetime(2024, 1, 1, 0, 30), datetime(2024, 3, 31, 1, 30), datetime(2024, 3, 31, 3, 30)
    service = store_plays(scanned, *((tracks[0], value.timestamp()) for value in times)).statistics
    statistics = service.compute_statistics("2024", 5)
    assert statistics.seconds_by_hour[:5] == [60, 60, 0, 60, 0]
    assert statistics.seconds_by_month == {"2024-01": 60, "2024-02": 0, "2024-03": 120}
    counts = [
        service.compute_statistics(p, 5).play_count for p in ("2023-12", "2024-01", "2024-03")
    ]
    assert counts == [0, 1, 2]


def test_unplayed_favourites_are_listed_oldest_first(scanned, tracks):
    (recent, old, never_played), now = tracks, time.time()
    scanned.library.set_mark(Mark.FAVOURITE, [recent, never_played], True)
    scanned.ratings.set_rating([old], 4)
    service = store_plays(scanned, (old, now - 99 * DAY_SECONDS), (recent, now)).statistics
    favourites = service.compute_statistics("week", 5).unplayed_favourites
    assert [favourite.track for favourite in favourites] == [old, never_played]


@pytest.mark.parametrize("period", ["", "0d", "2024-13", "0000", "fortnight"])
def test_an_invalid_period_is_refused(home, period):
    with pytest.raises(OddlyError, match="is not a period"):
        Services(home).statistics.compute_statistics(period, 5)


def test_a_chart_scales_to_its_largest_column():
    assert render_chart([("a", 0), ("b", 1), ("c", 4)], 6, 3) == ["    █", "  ▄ █", "a b c"]


def test_the_command_prints_text_and_json(scanned, tracks, oddly):
    assert oddly("stats").stdout == "All time: 0 plays, 0 skips, 0.0 h\n"
    store_plays(scanned, (tracks[0], time.time()))
    report = json.loads(oddly("stats", "--json", "--period", "month").stdout)
    assert report["artists"] == [{"name": tracks[0].artist, "plays": 1, "ids": [tracks[0].id]}]


async def test_the_view_changes_period_and_plays_an_entry(scanned, tracks, home):
    store_plays(scanned, *[(tracks[0], 1.7e9)] * 2, (tracks[2], time.time()))
    async with run_app(home) as oddly:
        await oddly.press("tilde")
        await oddly.wait_for_text("3 plays")
        await oddly.press("w", "enter")
        await oddly.wait_for_text("1 play,")
        await oddly.press("right", "enter")
        await oddly.wait_until(lambda: oddly.playback.current_track == tracks[2])
