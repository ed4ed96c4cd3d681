from dataclasses import replace

import numpy as np

from oddly.core.taste.group_metric import fit_group_space
from oddly.core.taste.grouping import MAX_GROUPED_TRACKS, sample_groups
from oddly.core.taste.records import Group
from tests.tastes import make_space

SPACE = make_space(400)
LABELS = SPACE.features[:, 23] > 0
# Half of the tracks are grouped, by a column that has no weight in the default metric.
GROUPS = sample_groups("genre", ((str(LABELS[row]), SPACE.ids[row]) for row in range(200)))


def measure_purity(space):
    """Return the 1-NN label accuracy of the tracks that are in no group."""
    points = space.project_rows()[200:]
    nearest = [space.compute_squared_distances(point).argsort()[1] for point in points]
    return np.mean(LABELS[nearest] == LABELS[200:])


def test_group_metric_generalises_to_other_tracks(tmp_path):
    assert measure_purity(SPACE) < 0.6
    assert measure_purity(fit_group_space(GROUPS, SPACE, tmp_path)) > 0.7


def test_cache_is_used_until_it_is_corrupt_or_the_features_change(tmp_path):
    expected = fit_group_space(GROUPS, SPACE, tmp_path).transform
    (path,) = tmp_path.glob("*.npz")
    inode = path.stat().st_ino
    np.testing.assert_array_equal(fit_group_space(GROUPS, SPACE, tmp_path).transform, expected)
    assert path.stat().st_ino == inode
    path.write_bytes(b"corrupt")
    np.testing.assert_array_equal(fit_group_space(GROUPS, SPACE, tmp_path).transform, expected)
    rotated = replace(SPACE, features=np.roll(SPACE.features, 1, axis=1))
    assert measure_purity(fit_group_space(GROUPS, rotated, tmp_path)) > 0.7


def test_groups_of_missing_tracks_leave_the_space_unchanged(tmp_path):
    assert fit_group_space([GROUPS[0], Group("missing", ("x", "y"))], SPACE, tmp_path) is SPACE


def test_large_groups_are_truncated_and_singletons_dropped():
    members = {"large": map(str, range(9000)), "small": "ab", "singleton": "cc"}
    pairs = ((name, track_id) for name, track_ids in members.items() for track_id in track_ids)
    sizes = [len(group.track_ids) for group in sample_groups("genre", pairs)]
    assert sizes == [MAX_GROUPED_TRACKS // 2, 2]
