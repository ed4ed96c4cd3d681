"""A synthetic library of any size: generated tags, real audio files and interpolated analyses."""

import os
import shutil
from functools import partial
from itertools import batched, islice

import numpy as np

from oddly.core.features.extraction import run_extractors
from oddly.core.features.musicnn.extractor import MusicnnExtractor
from oddly.core.features.musicnn.graph_file import get_graph_path
from oddly.core.features.musicnn.specification import OUTPUT_WIDTHS
from oddly.core.features.tempo_key.extractor import TempoKeyExtractor
from oddly.core.features.worker_pool import map_in_workers
from oddly.core.library.artists import parse_credits
from oddly.core.library.track import Track
from oddly.core.library.track_registry import AudioIdentity, IdentifiedTrack
from oddly.core.library.unregistered_tracks import read_directory
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from tests.models import MODELS

SYLLABLES = "la mor ti ven su ka ré dö an el ish on bra quo ny fe gar hu ja zim".split()  # noqa: SIM905
MAX_REAL_TRACKS = 400
INTERPOLATED_OUTPUTS = {"raw", *OUTPUT_WIDTHS}
AUDIO_FILE_COUNT = 8
BATCH_SIZE = 4096


def load_real_material(directory):
    """Return the longest tracks in `directory`, and every extractor's outputs for a sample.

    The network's are included if it is installed.
    """
    tracks = read_directory(directory)
    sources = [track.source for track in tracks[:: len(tracks) // MAX_REAL_TRACKS + 1]]
    network = MusicnnExtractor(get_graph_path(AppPaths.from_environment()))
    extractors = [MODELS.extractor, TempoKeyExtractor(), *[network] * network.is_available]
    outcomes = map_in_workers(partial(run_extractors, extractors), sources)
    longest = sorted(tracks, key=lambda track: track.duration)[-AUDIO_FILE_COUNT:]
    return longest, [outcome for outcome in outcomes if not isinstance(outcome, str)]


def build_library(paths, root, size, material, seed):
    """Every track is a hard link to one of a few files, so that rescans and playback are real."""
    rng, (real_tracks, analyses) = np.random.default_rng(seed), material
    (copy_directory := root.with_name("copies")).mkdir(parents=True)
    copies = [
        shutil.copy(track.path, copy_directory / f"{index}{os.path.splitext(track.path)[1]}")
        for index, track in enumerate(real_tracks)
    ]
    tracks = []
    for track in islice(generate_tracks(rng), size):
        index = rng.integers(len(copies))
        relative_path = track.relative_path + copies[index].suffix
        (root / relative_path).parent.mkdir(parents=True, exist_ok=True)
        os.link(copies[index], root / relative_path)
        duration = real_tracks[index].duration
        tracks.append(
            track._replace(root=str(root), relative_path=relative_path, duration=duration)
        )
    services = Services(paths)
    services.library.add_roots([root])
    update = services.create_catalogue_update()
    for track in tracks:
        audio = AudioIdentity(track.id, track.id, track.id[:8], 0.0, 3 * track.id)
        update.record_tracks(track.location, [IdentifiedTrack(track, audio)])
    update.save(services.feature_cache.discard_results, is_complete=True)
    for batch in batched(tracks, BATCH_SIZE, strict=False):
        results = {track.id: _interpolate_analyses(analyses, rng) for track in batch}
        for cache in services.feature_cache, services.tempo_key_cache, services.network_cache:
            if (name := cache.extractor.name) in analyses[0]:
                cache.add_results({key: outputs[name] for key, outputs in results.items()})
    return services


def generate_tracks(rng):
    def generate_name(max_word_count):
        word_range = range(rng.integers(1, max_word_count + 1))
        words = (rng.integers(len(SYLLABLES), size=rng.integers(2, 4)) for _ in word_range)
        return " ".join("".join(SYLLABLES[index] for index in word) for word in words).title()

    genres, track_count = [generate_name(1) for _ in range(60)], 0
    while True:
        artist, genre = generate_name(3), genres[min(rng.geometric(0.08), 59)]
        composer = generate_name(2) if rng.random() < 0.2 else ""
        for _ in range(rng.geometric(0.35)):
            album, year = generate_name(4), int(rng.integers(1955, 2026))
            for number in range(1, rng.integers(5, 19)):
                track_count += 1
                title, track_id = generate_name(5), rng.bytes(8).hex()
                yield Track(
                    *(track_id, "", f"{artist}/{year} {album}/{number:02} {title}"),
                    *(title, artist, album, artist, composer, genre, year, 1, number),
                    credits=parse_credits(artist),
                    added=track_count,
                    track_gain=round(rng.normal(-7, 2), 2),
                    track_peak=rng.random(),
                )


def _interpolate_analyses(analyses, rng):
    first, second = (analyses[index] for index in rng.integers(len(analyses), size=2))
    weight = rng.uniform(0, 0.5)
    return {
        extractor: {
            name: (1 - weight) * array + weight * second[extractor][name]
            if name in INTERPOLATED_OUTPUTS
            else array
            for name, array in outputs.items()
        }
        for extractor, outputs in first.items()
    }
