from oddly.core.store.paths import AppPaths
from oddly.core.taste.invitations import InvitationBackoff


def test_invitations_back_off_until_one_is_accepted(tmp_path):
    paths, intervals = AppPaths.from_directory(tmp_path), []
    backoff = InvitationBackoff(paths)
    for _ in range(6):
        intervals.append(backoff.get_track_interval(4))
        InvitationBackoff(paths).record_ignored()
    assert intervals == [4, 8, 16, 32, 64, 64]
    backoff.record_accepted()
    assert backoff.get_track_interval(4) == 4
    backoff.set_silenced(True)
    assert backoff.get_track_interval(4) == 0
