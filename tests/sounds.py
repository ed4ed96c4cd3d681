"""Stored analyses of the `songs` fixture, with tag probabilities that a test can predict."""

import numpy as np

from oddly.core.features.musicnn.specification import OUTPUT_WIDTHS, TAGS
from oddly.core.services.container import Services


def store_sounds(services):
    """Make "bells N" jazz piano, more so as N rises, and "beat N" fast rock. Drones get none.

    Return new services on the same `paths`.
    """
    results = {}
    for track in services.library.search_tracks("bells OR beat"):
        level = 0.3 + 0.1 * track.track_number
        tags = {"jazz": level, "piano": level, "slow": 0.3, "Mellow": 0.06, "quiet": 0.1}
        if track.genre == "beat":
            tags = {"rock": 0.5, "fast": 0.4, "loud": 0.05, "female": level, "vocal": 0.3}
        outputs = {name: np.ones(width, np.float16) for name, width in OUTPUT_WIDTHS.items()}
        for network, names in TAGS.items():
            outputs[f"{network}_tags"] = np.float16([tags.get(name, 0.001) for name in names])
        results[track.id] = outputs
    services.network_cache.add_results(results)
    return Services(services.paths)
