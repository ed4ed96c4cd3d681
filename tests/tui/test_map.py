import numpy as np

from oddly.core.metric.projection_2d import orient_points, project_by_metric
from tests.driving import run_app
from tests.sounds import store_sounds


def test_the_orientation_of_the_map_does_not_depend_on_the_projection(scanned):
    space = scanned.similarity.default_space
    points = project_by_metric(space)
    expected = orient_points(points, space.ids, space)
    for transform in [[-1, 0], [0, 1]], [[0, 1], [-1, 0]]:
        actual = orient_points(points @ np.float32(transform), space.ids, space)
        np.testing.assert_allclose(actual, expected, atol=1e-2)


async def test_the_map_labels_regions_and_names_the_tracks_near_the_cursor(scanned, home):
    store_sounds(scanned)
    async with run_app(home, size=(80, 24)) as oddly:
        await oddly.press("4")
        await oddly.wait_until(lambda: " jazz " in oddly.text or " piano " in oddly.text)
        canvas = oddly.view.canvas
        (nearest,) = canvas.list_adjacent_tracks(1)
        assert nearest != canvas.current_track and nearest.genre == canvas.current_track.genre
        await oddly.wait_for_text(f"Nearby: {nearest.title}")


async def test_the_playing_view_describes_the_file_and_plays_a_neighbour(scanned, home):
    async with run_app(home, scanned.library.search_tracks("bells"), size=(80, 24)) as oddly:
        await oddly.press("space", "6", "l")
        nearest = (await oddly.wait_until(lambda: oddly.view.neighbours.rows))[0]
        await oddly.wait_for_text("never played before")
        assert not oddly.view.spectrum.levels
        await oddly.press("space")
        await oddly.wait_until(lambda: max(oddly.view.spectrum.levels, default=0) > 0.5)
        assert oddly.view.neighbours.page_size >= 4 and not oddly.view.lyrics.display
        assert "flac" in oddly.text.lower()
        await oddly.press("enter")
        assert oddly.playback.current_track == nearest and nearest.genre == "bells"
