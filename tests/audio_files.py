"""Synthetic audio for tests: tones, short songs in a few styles, and their files."""

import io

import av
import mediafile
import mutagen.id3
import numpy as np

# The common formats, which mediafile can tag.
CODECS = {
    ".flac": "flac",
    ".mp3": "libmp3lame",
    ".opus": "libopus",
    ".m4a": "aac",
    ".wav": "pcm_s16le",
    ".aiff": "pcm_s16be",
    ".wma": "wmav2",
    ".wv": "wavpack",
}
ALL_CODECS = CODECS | {
    ".tta": "tta",
    ".aac": "aac",
    ".ac3": "ac3",
    ".mp2": "mp2",
    ".mp4": "aac",
    ".asf": "wmav2",
    ".mka": "flac",
    ".webm": "libopus",
    ".weba": "libopus",
    ".bwf": "pcm_s16le",
    ".caf": "pcm_s16be",
    ".au": "pcm_s16be",
}
MUXERS = {".weba": "webm", ".bwf": "wav"}
STYLES = ("drone", "beat", "bells")


def make_tone(hertz, seconds, rate=44100, level=0.25):
    return (level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(
        np.float32
    )


def make_song(style, seed, seconds=12.0, rate=22050):
    """Return mono samples. Songs of one `style` are similar, and differ by `seed`."""
    rng = np.random.default_rng([STYLES.index(style), seed])
    time = np.arange(round(seconds * rate)) / rate
    root, notes_per_second, decay, noise_level, partials = {
        "drone": (110, 0.5, 0.2, 0.002, 4),
        "beat": (55, 4.0, 14.0, 0.8, 2),
        "bells": (880, 2.0, 5.0, 0.002, 3),
    }[style]
    beats = time * notes_per_second * rng.uniform(0.85, 1.15)
    steps = rng.choice([0, 2, 4, 7, 9], int(beats[-1]) + 1) + rng.integers(7)
    phase = 2 * np.pi * np.cumsum(root * 2 ** (steps[beats.astype(int)] / 12)) / rate
    notes = sum(rng.uniform(0.3, 1) / k * np.sin(k * phase) for k in range(1, partials + 1))
    envelope = np.exp(-decay * (beats % 1) / notes_per_second)
    samples = envelope * (notes + noise_level * rng.standard_normal(len(time)))
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32)


def make_voice(seed, seconds=30.0, rate=22050, sung=False):
    """Return vowels of uneven lengths with pauses. Their pitch glides unless they are `sung`."""
    rng, segments = np.random.default_rng(seed), []
    root, harmonics = rng.uniform(95, 210), np.arange(1, 25)[:, None]
    while sum(map(len, segments)) < seconds * rate:
        progress = np.linspace(0, 1, round(rate * rng.uniform(0.12, 0.32)))
        ends = [rng.choice([0, 2, 4, 7, 9])] * 2 if sung else rng.normal(0, 2.5, 2)
        semitones = np.interp(progress, (0, 1), ends)
        hertz = harmonics * root * 2 ** (semitones / 12)
        formants = rng.uniform((300, 900, 2300), (800, 2200, 3000))
        levels = (
            sum(1 / (1 + ((hertz - formant) / 90) ** 2) for formant in formants) / harmonics**0.5
        )
        vowel = (levels * np.sin(2 * np.pi * np.cumsum(hertz, axis=1) / rate)).sum(axis=0)
        pause_seconds = rng.uniform(0.2, 0.6) if rng.random() < 0.15 else rng.uniform(0, 0.06)
        segments += [vowel * np.sin(np.pi * progress) ** 0.6, np.zeros(round(rate * pause_seconds))]
    samples = np.concatenate(segments)[: round(seconds * rate)]
    samples += 0.002 * rng.standard_normal(len(samples))
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32)


def write_audio(
    path, samples, rate=44100, codec=None, layout=None, *, options=None, metadata=None, **tags
):
    """Encode (frames,) or (channels, frames) in the format of the suffix of `path`.

    `tags` have mediafile's names. `metadata` and `options` are passed to FFmpeg's muxer.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.ascontiguousarray(np.atleast_2d(samples), np.float32)
    suffix = path.suffix.lower()
    if suffix == ".ogg" and not codec:
        import soundfile

        with soundfile.SoundFile(bytes(path), "w", rate, len(samples), format="OGG") as file:
            for start in range(0, samples.shape[1], rate):  # One long write overflows its stack.
                file.write(samples[:, start : start + rate].T)
    else:
        codec = codec or ALL_CODECS[suffix]
        layout = layout or {1: "mono", 2: "stereo", 6: "5.1"}[len(samples)]
        with av.open(f"file:{path}", "w", MUXERS.get(suffix), options) as container:
            container.metadata.update(metadata or {})
            stream = container.add_stream(
                codec, 48000 if codec == "libopus" else rate, layout=layout
            )
            stream.codec_context.bit_rate = 64000 * len(samples)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", layout)
            frame.rate, frame.pts = rate, 0
            container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    if tags:
        tagged = mediafile.MediaFile(path)
        tagged.update(tags)
        tagged.save()
    return path


def decode_audio(path, start=0.0, **options):
    """Return samples of shape (channels, frames), and their rate."""
    from oddly.core.audio.decoding import open_decoder

    with open_decoder(str(path), **options) as decoder:
        return np.concatenate(list(decoder.read_blocks(start)), axis=1), decoder.rate


def read_track(path, **options):
    """Return the only track of the file `path`, with the file's directory as its root."""
    from oddly.core.library.track_reader import read_file_contents

    (track,) = read_file_contents(str(path.parent), path.name, **options).tracks
    return track


def prepend_id3(path, *frames, padding=0):
    """Put an ID3v2 tag with mutagen's `frames` before the contents of `path`."""
    tag = mutagen.id3.ID3()
    for frame in frames:
        tag.add(frame)
    tag.save(buffer := io.BytesIO())
    path.write_bytes(buffer.getvalue() + bytes(padding) + path.read_bytes())
    return path


def write_split_noise(directory, seconds, sample_rate, bit_depth):
    """Write full-scale stereo noise as an album of two FLAC files. Returns it as (frames, 2)."""
    import soundfile

    full_scale, frame_count = 2 ** (bit_depth - 1), round(seconds * sample_rate)
    integers = np.random.default_rng(0).integers(
        -full_scale, full_scale, (frame_count, 2), np.int32
    )
    directory.mkdir(parents=True)
    for number, part in enumerate(np.split(integers, [frame_count // 2 + 123]), 1):
        path = directory / f"{number}.flac"
        soundfile.write(path, part << (32 - bit_depth), sample_rate, f"PCM_{bit_depth}")
        tagged = mediafile.MediaFile(path)
        tagged.update({"album": directory.name, "track": number})
        tagged.save()
    return integers / full_scale
