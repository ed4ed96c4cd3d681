from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.exclusions import Exclusions
from oddly.core.autoqueue.planner import Planner
from oddly.core.autoqueue.steering import SteeringState
from oddly.core.playback.play_queue import PlayQueue, QueueEntry
from tests.points import make_random_pool


def test_live_queue_plays_every_track_before_it_repeats_one():
    tracks, pool = make_random_pool([""] * 400)

    def create_pool(steering, excluded_ids):
        exclusions = Exclusions(never=excluded_ids)
        return CandidatePool(pool.space, pool.tracks, exclusions, pool.statistics)

    planner = Planner(create_pool, lambda: pool.space, list)
    queue, played_ids = PlayQueue().play_tracks(tracks[:1]), [tracks[0].id]
    while len(played_ids) < 420:
        picks = planner.plan_continuation(queue.entries, queue.index, SteeringState(), 0.5, 10)
        played_ids += [pick.track.id for pick in picks]
        queue = queue.append_entries([QueueEntry(pick.track, is_automatic=True) for pick in picks])
        queue = queue.select_index(len(queue.entries) - 1)
    assert len(queue.entries) < 250
    assert len(set(played_ids[:400])) == 400
