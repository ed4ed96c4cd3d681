import errno
import math
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import numpy as np
import pytest

from oddly.core.features import cache, segments
from oddly.core.features.cache import (
    MAX_SMALL_SEGMENTS,
    MissingFeaturesError,
    select_sample,
)
from oddly.core.features.descriptors.results import FeatureBatch, stack_raw_features
from oddly.core.store.archives import write_archive
from oddly.core.store.atomic import FormatVersionError, StoreError
from tests.analyses import encode_results, make_analyses, open_descriptor_cache


def assert_contents(feature_cache, analyses):
    assert set(feature_cache.get_analysed_ids()) == analyses.keys()
    np.testing.assert_array_equal(
        feature_cache.read_raw(list(analyses)), stack_raw_features(list(analyses.values()))
    )


def test_another_reader_sees_analyses_and_failures_as_they_come(home):
    writer, reader, analyses = (
        open_descriptor_cache(home),
        open_descriptor_cache(home),
        make_analyses(range(3)),
    )
    assert (reader.get_processed_ids(), reader.get_summary("1"), reader.read_raw([]).shape[0]) == (
        set(),
        None,
        0,
    )
    before = reader.get_fingerprint()
    writer.add_results(encode_results(analyses | {"8": "silent", "9": "cannot be read: caf\udce9"}))
    assert reader.get_fingerprint() != before
    assert reader.get_summary("1") == analyses["1"].summary
    assert reader.get_processed_ids() == {"0", "1", "2", "8", "9"}
    assert_contents(reader, analyses)
    with pytest.raises(MissingFeaturesError):
        reader.read_raw(["8"])
    writer.add_results(encode_results(make_analyses([8])))
    assert reader.get_failures() == {"9": "cannot be read: caf?"}


def test_writers_and_readers_at_once_lose_nothing_while_segments_merge(home):
    analyses, shared = make_analyses(range(60)), open_descriptor_cache(home)

    def add_and_read(key):
        open_descriptor_cache(home).add_results(
            encode_results({key: analyses[key], f"bad {key}": "silent"})
        )
        np.testing.assert_array_equal(shared.read_raw([key]), stack_raw_features([analyses[key]]))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_and_read, analyses))
    assert_contents(shared, analyses)
    assert len(shared.get_failures()) == 60
    assert len(shared.get_fingerprint()) <= MAX_SMALL_SEGMENTS


def test_a_merge_that_was_killed_leaves_duplicates_that_do_no_harm(home):
    feature_cache, analyses = open_descriptor_cache(home), make_analyses(range(3))
    feature_cache.add_results(encode_results(analyses | {"bad": "silent"}))
    (original,) = feature_cache.directory.glob("*.npz")
    shutil.copy(original, feature_cache.directory / "9.npz")
    (feature_cache.directory / ".1.npz.draft").write_bytes(b"half")
    assert_contents(feature_cache, analyses)
    (feature_cache.directory / "9.npz").unlink()
    feature_cache.add_results(encode_results(make_analyses([3])))
    assert_contents(feature_cache, make_analyses(range(4)))
    assert feature_cache.get_failures() == {"bad": "silent"}
    assert not list(feature_cache.directory.glob(".*draft"))


@pytest.mark.parametrize("is_truncated", [True, False], ids=["truncated", "one byte"])
def test_a_corrupt_segment_is_deleted_so_that_its_tracks_are_analysed_again(home, is_truncated):
    feature_cache = open_descriptor_cache(home)
    feature_cache.add_results(encode_results(make_analyses([0])))
    (path,) = feature_cache.directory.glob("*.npz")
    feature_cache.add_results(encode_results(make_analyses([1])))
    content = bytearray(path.read_bytes())
    content[content.index(b"raw.npy") + 1000] ^= 1
    path.write_bytes(content[:5000] if is_truncated else content)
    with pytest.raises(MissingFeaturesError):
        open_descriptor_cache(home).read_raw(["0"])
    assert feature_cache.get_processed_ids() == {"1"}


def test_a_full_disk_is_reported_and_costs_only_that_batch(home, monkeypatch):
    def fail_with_full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    feature_cache = open_descriptor_cache(home)
    feature_cache.add_results(encode_results(make_analyses([0])))
    monkeypatch.setattr(os, "fsync", fail_with_full_disk)
    with pytest.raises(StoreError, match="No space"):
        feature_cache.add_results(encode_results(make_analyses([1])))
    assert_contents(feature_cache, make_analyses([0]))


def test_a_newer_format_is_refused_and_left_alone(home):
    feature_cache = open_descriptor_cache(home)
    write_archive(feature_cache.directory / "1.npz", segments.FORMAT_VERSION + 1, {}, {})
    for operation in (
        feature_cache.get_processed_ids,
        lambda: feature_cache.add_results(encode_results(make_analyses([0]))),
    ):
        with pytest.raises(FormatVersionError):
            operation()
    assert feature_cache.get_fingerprint() == {"1.npz"}


def test_contrasts_are_kept_for_the_sample_and_for_few_others(home, monkeypatch):
    monkeypatch.setattr(cache, "SAMPLE_SIZE", 30)
    feature_cache, analyses = open_descriptor_cache(home), make_analyses(range(400))
    for start in range(0, 400, 20):
        feature_cache.add_results(encode_results(make_analyses(range(start, start + 20))))
    sample = select_sample(analyses)
    assert sample == select_sample(reversed(analyses))
    expected = FeatureBatch.from_analyses([analyses[key] for key in sample])
    np.testing.assert_array_equal(feature_cache.read_contrasts(sample), expected.contrasts)
    assert feature_cache.read_contrasts(list(analyses)).any(axis=(1, 2)).sum() < 200


def test_contrasts_have_the_covariance_of_the_excerpts():
    (analysis,) = make_analyses([0]).values()
    contrasts = FeatureBatch.from_analyses([analysis]).contrasts[0]
    np.testing.assert_allclose(
        (contrasts**2).mean(axis=0), analysis.windows.var(axis=0, ddof=1), rtol=0.01
    )


def test_discarding_results_keeps_the_others(home):
    writer, analyses = open_descriptor_cache(home), make_analyses(range(3))
    writer.add_results(encode_results(analyses | {"8": "silent", "9": "silent"}))
    reader, generation = open_descriptor_cache(home), writer.get_generation()
    assert_contents(reader, analyses)
    writer.discard_results({"1", "8"})
    del analyses["1"]
    assert_contents(reader, analyses)
    assert reader.get_summary("2") == analyses["2"].summary
    assert reader.get_failures() == {"9": "silent"}
    assert reader.get_generation() != generation


def test_a_merge_writes_no_segment_over_the_full_size(home):
    feature_cache = open_descriptor_cache(home)
    feature_cache.full_segment_size = 4
    analyses = make_analyses(range(3 * (MAX_SMALL_SEGMENTS + 1)))
    for batch in batched(analyses.items(), 3, strict=True):
        feature_cache.add_results(encode_results(dict(batch)))
    assert len(feature_cache.get_fingerprint()) == math.ceil(len(analyses) / 4)
    assert_contents(feature_cache, analyses)
