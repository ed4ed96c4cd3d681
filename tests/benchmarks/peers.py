"""Distances of MusiCNN alone, bliss-audio and Musly, as baselines for other benchmarks.

The last two have no working build for the project's Python, so they get their own interpreter:

    uv venv -p 3.11 peers && uv pip install -p peers numpy bliss-audio==0.1.11 pymusly==2.0.0
    export ODDLY_PEERS_PYTHON=$PWD/peers/bin/python
"""

import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np

from oddly.core.features.musicnn.specification import EMBEDDING_WIDTH
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.embedding import normalise_rows


def compute_bliss_vectors(paths):
    """(n_tracks, 20): tempo, zero crossings, centroid, roll-off, flatness, loudness, harmony."""
    return _run_peer("bliss", paths)


def compute_bliss_distances(paths):
    """Return (n_tracks, n_tracks) Euclidean distances, which is bliss's default metric."""
    return np.sqrt(compute_pairwise_squared_distances(compute_bliss_vectors(paths)))


def measure_bliss_seconds(paths):
    """Return the mean CPU time of analysing one of `paths`, without start-up or a cache."""
    return float(_run_peer("bliss-seconds", paths))


def compute_musly_distances(paths):
    """Return (n_tracks, n_tracks), with Musly's mutual proximity fitted to the same tracks."""
    return _run_peer("musly", paths)


def compute_musicnn_distances(network_vectors):
    """Return (n_tracks, n_tracks) distances between centred, unit-length MSD embeddings."""
    embeddings = network_vectors[:, :EMBEDDING_WIDTH]
    points = normalise_rows(embeddings - embeddings.mean(axis=0))
    return np.sqrt(compute_pairwise_squared_distances(points))


def _run_peer(name, paths):
    if not (python := os.environ.get("ODDLY_PEERS_PYTHON")):
        raise SystemExit(f"ODDLY_PEERS_PYTHON is not set.\n\n{__doc__}")
    command = [python, "-I", Path(__file__).with_name("peer_process.py"), name]
    request = json.dumps([str(path) for path in paths]).encode()
    result = subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True)
    return np.load(io.BytesIO(result.stdout))
