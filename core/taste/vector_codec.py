"""The stored form of an answer's raw feature vectors: little-endian float16."""

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.layout import COMPATIBLE_VERSIONS, RAW_WIDTH
from oddly.core.features.musicnn.extractor import MusicnnExtractor
from oddly.core.features.musicnn.specification import VECTOR_WIDTH
from oddly.core.features.tempo_key.extractor import TempoKeyExtractor
from oddly.core.taste.records import Answer, SchemaError

NETWORK_KEY = f"{MusicnnExtractor.name}/{MusicnnExtractor.version}"
TEMPO_KEY = f"{TempoKeyExtractor.name}/{TempoKeyExtractor.version}"

_STORED_DTYPE = np.dtype("<f2")


def encode_vector(raw: Floats) -> bytes:
    """Encode `raw`, of shape (n_features,), clipped to the range of float16."""
    max_value = np.finfo(_STORED_DTYPE).max
    return np.clip(raw, -max_value, max_value).astype(_STORED_DTYPE).tobytes()


def decode_vectors(answer: Answer) -> Floats:
    """Return shape (3, n_features), in the order of the answer's items, or raise SchemaError."""
    blobs = [bytes(item.vector) for item in answer.items]
    if len({len(blob) for blob in blobs}) > 1 or len(blobs[0]) % _STORED_DTYPE.itemsize:
        raise SchemaError("a vector is truncated")
    raw = np.frombuffer(b"".join(blobs), _STORED_DTYPE).astype(np.float32)
    if not raw.size or not np.isfinite(raw).all():
        raise SchemaError("a vector is empty or not finite")
    return raw.reshape(3, -1)


def decode_usable_vectors(answer: Answer, feature_version: str) -> Floats | None:
    """Return shape (3, RAW_WIDTH), odd item last; None if invalid or incompatible."""
    stored_version = answer.feature_version
    if feature_version not in (stored_version, COMPATIBLE_VERSIONS.get(stored_version)):
        return None
    try:
        raw = decode_vectors(answer)
    except SchemaError:
        return None
    return raw[answer.odd_last_indices] if raw.shape[1] == RAW_WIDTH else None


def decode_network_vectors(answer: Answer) -> Floats:
    """Return shape (3, VECTOR_WIDTH), odd item last, with NaN for a missing or invalid vector."""
    return _decode_other_vectors(answer, NETWORK_KEY, VECTOR_WIDTH)


def decode_tempos(answer: Answer) -> Floats:
    """Return shape (3,) in BPM, odd item last, with NaN for a missing or invalid tempo."""
    tempos = _decode_other_vectors(answer, TEMPO_KEY, 1)[:, 0]
    return np.where(tempos > 0, tempos, np.nan)


def _decode_other_vectors(answer: Answer, key: str, width: int) -> Floats:
    vectors = np.full((3, width), np.nan, np.float32)
    for row, index in enumerate(answer.odd_last_indices):
        blob = bytes(dict(answer.items[index].other_vectors).get(key, b""))
        if len(blob) == width * _STORED_DTYPE.itemsize:
            vectors[row] = np.frombuffer(blob, _STORED_DTYPE)
    vectors[~np.isfinite(vectors).all(axis=1)] = np.nan
    return vectors
