from dataclasses import dataclass

import numpy as np
import pytest

from oddly.core.features.cache import FeatureCache
from oddly.core.features.extractor import ArraySpec
from oddly.core.features.scheduler import AnalysisScheduler
from tests.points import make_track

TRACKS = [make_track(number) for number in range(3)]
IDS = sorted(track.id for track in TRACKS)


@dataclass(frozen=True)
class StubExtractor:
    name: str
    stage: int
    version: str = "1"
    is_available: bool = True
    outputs = {"value": ArraySpec((1,), np.float32)}


@pytest.fixture
def create_scheduler(home):
    def create(*extractors):
        scheduler = AnalysisScheduler([FeatureCache(home, extractor) for extractor in extractors])
        scheduler.add_tracks(TRACKS)
        return scheduler

    return create


def run_tasks(scheduler, failing_id=None, last_stage=2):
    """Return the track id and the extractors' names of each task, in order."""
    tasks = []
    while task := scheduler.pop_task(last_stage):
        names = "".join(extractor.name for extractor in task.extractors)
        if task.track.id == failing_id:
            scheduler.record_failure(task, "silent", is_transient=False)
        else:
            scheduler.record_outputs(task, {name: {"value": np.ones(1)} for name in names})
        tasks.append((task.track.id, names))
    scheduler.save_results()
    return tasks


def test_the_playing_track_comes_first_and_stage_2_last(create_scheduler):
    scheduler = create_scheduler(
        StubExtractor("a", 1), StubExtractor("b", 1), StubExtractor("c", 2)
    )
    scheduler.prioritise_track(IDS[2])
    assert run_tasks(scheduler, last_stage=0) == [(IDS[2], "ab"), (IDS[2], "c")]
    assert run_tasks(scheduler) == [(IDS[0], "ab"), (IDS[1], "ab"), (IDS[0], "c"), (IDS[1], "c")]


def test_a_new_version_repeats_only_its_extractor(create_scheduler):
    run_tasks(create_scheduler(StubExtractor("a", 1), StubExtractor("b", 1)))
    scheduler = create_scheduler(StubExtractor("a", 1), StubExtractor("b", 1, version="2"))
    assert run_tasks(scheduler) == [(track_id, "b") for track_id in IDS]


def test_an_unavailable_extractor_runs_once_it_is_available(create_scheduler):
    first = StubExtractor("a", 1)
    tasks = run_tasks(create_scheduler(first, StubExtractor("b", 2, is_available=False)))
    assert tasks == [(track_id, "a") for track_id in IDS]
    tasks = run_tasks(create_scheduler(first, StubExtractor("b", 2)))
    assert tasks == [(track_id, "b") for track_id in IDS]


def test_a_failure_in_stage_1_skips_stage_2_until_the_file_changes(create_scheduler):
    extractors = StubExtractor("a", 1), StubExtractor("b", 2)
    assert (IDS[0], "b") not in run_tasks(create_scheduler(*extractors), failing_id=IDS[0])
    scheduler = create_scheduler(*extractors)
    assert run_tasks(scheduler) == []
    scheduler.add_changed_tracks(TRACKS)
    assert run_tasks(scheduler) == [(IDS[0], "a"), (IDS[0], "b")]
