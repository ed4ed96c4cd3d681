"""The process behind peers.py: reads a JSON list of paths, and writes one array in .npy format.

Each file's analysis is cached under a hash of its path, size and modification time.
"""

import hashlib
import io
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

CACHE_DIRECTORY = Path(tempfile.gettempdir()) / f"oddly-peers-{os.getuid()}"
# As in the musly program: 30 s around the middle, starting no later than 48 s in.
MUSLY_SECONDS, MUSLY_START_SECONDS = 30, -48
MUSLY_STYLE_TRACK_COUNT = 1000


def run_bliss(paths):
    from bliss_audio import Song

    def analyse(path):
        return np.array(Song(path).analysis, np.float64).tobytes()

    return np.array([np.frombuffer(load_or_analyse("bliss", path, analyse)) for path in paths])


def time_bliss(paths):
    from bliss_audio import Song

    start_time = time.process_time()
    for path in paths:
        Song(path)
    return (time.process_time() - start_time) / len(paths)


def run_musly(paths):
    from pymusly import MuslyJukebox

    jukebox = MuslyJukebox()

    def analyse(path):
        track = jukebox.track_from_audiofile(path, MUSLY_SECONDS, MUSLY_START_SECONDS)
        return jukebox.serialize_track(track)

    tracks = [jukebox.deserialize_track(load_or_analyse("musly", path, analyse)) for path in paths]
    jukebox.set_style(tracks[:: 1 + (len(tracks) - 1) // MUSLY_STYLE_TRACK_COUNT])
    indexed_tracks = list(zip(jukebox.add_tracks(tracks), tracks, strict=True))
    return np.array([jukebox.compute_similarity(seed, indexed_tracks) for seed in indexed_tracks])


def load_or_analyse(peer, path, analyse):
    status = os.stat(path)
    key = repr((os.path.abspath(path), status.st_size, status.st_mtime_ns))
    entry_path = CACHE_DIRECTORY / f"{hashlib.sha256(key.encode()).hexdigest()}.{peer}"
    if not entry_path.exists():
        CACHE_DIRECTORY.mkdir(mode=0o700, parents=True, exist_ok=True)
        temporary_path = entry_path.with_suffix(f".{os.getpid()}")
        temporary_path.write_bytes(analyse(path))
        temporary_path.replace(entry_path)
    return entry_path.read_bytes()


if __name__ == "__main__":
    run_peer = {"bliss": run_bliss, "bliss-seconds": time_bliss, "musly": run_musly}[sys.argv[1]]
    np.save(output := io.BytesIO(), run_peer(json.load(sys.stdin)))
    sys.stdout.buffer.write(output.getvalue())
