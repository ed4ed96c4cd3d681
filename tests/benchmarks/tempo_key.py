"""Accuracy of tempo and key against people's annotations, beside Essentia.

    python -m tests.benchmarks.tempo_key DIRECTORY ANNOTATIONS.csv [--essentia CACHE.json]

ANNOTATIONS has the columns `file` (relative to DIRECTORY), `bpm` and `key` (0 to 11 for the major
keys from A, 12 to 23 for the minor ones, -1 for unknown). Oddly's constants were chosen on its
even rows, so only the odd rows are scored. `--essentia` needs the `essentia` package.
"""

import argparse
import csv
import json
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from oddly.core.audio.source import AudioSource
from oddly.core.features.extraction import run_extractors
from oddly.core.features.tempo_key.extractor import TempoKeyExtractor
from oddly.core.library.musical_key import parse_key

TEMPO_TOLERANCE = 0.04
TEMPO_MULTIPLES = (1, 2, 3, 1 / 2, 1 / 3)
A_PITCH_CLASS = 9


def transpose_key(key_index, semitones):
    return key_index // 12 * 12 + (key_index + semitones) % 12


def estimate_with_oddly(path):
    (outputs,) = run_extractors([TempoKeyExtractor()], AudioSource(str(path))).values()
    return outputs["tempo"][0], int(outputs["key"][0])


def estimate_resampled(path, semitones, scratch_directory):
    """Analyse a copy that is faster and higher by `semitones`, and undo that in the estimates."""
    samples, sample_rate = soundfile.read(path)
    factor = 2 ** (semitones / 12)
    soundfile.write(copy := scratch_directory / "copy.wav", samples, round(sample_rate * factor))
    bpm, key_index = estimate_with_oddly(copy)
    return bpm / factor, transpose_key(key_index, -semitones)


def estimate_with_essentia(directory, files, cache_path):
    results = json.loads(cache_path.read_text()) if cache_path.exists() else {}
    for file in set(files) - results.keys():
        import essentia.standard as essentia

        audio = essentia.MonoLoader(filename=str(directory / file), resampleQuality=4)()
        bpm = essentia.RhythmExtractor2013(method="multifeature")(audio)[0]
        results[file] = [float(bpm), *essentia.KeyExtractor()(audio)[:2]]
    cache_path.write_text(json.dumps(results))
    return [(results[file][0], parse_key(" ".join(results[file][1:]))) for file in files]


def format_scores(estimates, rows):
    bpm, key_indices = np.transpose(estimates)
    ratios = bpm / np.array([float(row["bpm"]) for row in rows])
    is_close = np.abs(ratios[:, None] / TEMPO_MULTIPLES - 1) < TEMPO_TOLERANCE
    annotated = np.array([int(row["key"]) for row in rows])
    is_equal = (key_indices == transpose_key(annotated, A_PITCH_CLASS))[annotated >= 0]
    scores = is_close[:, 0].mean(), is_close.any(axis=1).mean(), is_equal.mean()
    return " | ".join(f"{score:.3f}" for score in scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--essentia", type=Path, metavar="CACHE.json")
    arguments = parser.parse_args()
    rows = list(csv.DictReader(arguments.annotations.read_text().splitlines()))[1::2]
    files = [row["file"] for row in rows]
    paths = [arguments.directory / file for file in files]
    with tempfile.TemporaryDirectory() as scratch:
        methods = {
            "Oddly": [estimate_with_oddly(path) for path in paths],
            "Oddly, resampled by ±2 semitones": [
                estimate_resampled(path, (-2, 2)[index % 2], Path(scratch))
                for index, path in enumerate(paths)
            ],
        }
    if arguments.essentia:
        methods["Essentia"] = estimate_with_essentia(arguments.directory, files, arguments.essentia)
    print(f"| {len(rows)} clips | Tempo within 4% | Or a multiple | Key |\n|---|---|---|---|")
    for name, estimates in methods.items():
        print(f"| {name} | {format_scores(estimates, rows)} |")


if __name__ == "__main__":
    main()
