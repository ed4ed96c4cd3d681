"""Decides whether a file with unknown audio holds the same song as a registered track.

`RULES` are tried in order. Each pairs the entries that have equal keys and satisfy its predicate.
"""

import os
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from oddly.core.library.track_registry import CHROMA_BAND_COUNT
from oddly.core.store.schemas.track_registry import RegistryEntry as Entry
from oddly.core.text import normalise_text

# Correlations of chroma signatures. On 100 Emotify clips, a clip and its 64 kbit/s MP3
# encoding gave at least 0.98; two different clips gave at most 0.82, and 0.56 in 99% of pairs.
MIN_SAME_CORRELATION = 0.9
MAX_DIFFERENT_CORRELATION = 0.6
MAX_PADDING_SECONDS = 0.3  # What an encoder may add to the duration or the onset.
MAX_GAP_SECONDS = 3.0  # Covers a CD's pregap.
MAX_TRIMMED_SECONDS = 30.0
MAX_TRIMMED_FRACTION = 0.05
_VERSION_WORDS = re.compile(
    r"\b(?:instrumental|karaoke|a ?cappella|acoustic|live|demo|(?:re)?mix|edit|clean|explicit)\b"
)


class Rule(NamedTuple):
    get_key: Callable[[Entry], Hashable]  # None if the rule does not apply to the entry.
    is_match: Callable[[Entry, Entry], bool]  # Takes the old entry, then the new one.
    # True if the key includes the file, which distinguishes recordings that have equal tags.
    is_file_specific: bool = False


def match_entries(
    old_entries: Sequence[Entry],
    new_entries: Sequence[Entry],
    rules: Iterable[Rule],
    has_equivalent_tags: Callable[[Entry], bool],
) -> Iterator[tuple[Entry, Entry, Rule]]:
    """Yield (old, new, rule) for each unambiguous match. Ambiguous entries match nothing.

    `has_equivalent_tags(old)` is true if another recording has the title and the opening of `old`.
    """
    for rule in rules:
        groups = defaultdict(list)
        for old in old_entries:
            groups[rule.get_key(old)].append(old)
        groups.pop(None, None)
        pairs = [
            (old, new)
            for new in (new_entries if groups else ())
            for old in groups.get(rule.get_key(new), ())
            if rule.is_match(old, new) and (rule.is_file_specific or not has_equivalent_tags(old))
        ]
        contents_by_old_key, ids_by_new_key = defaultdict(set), defaultdict(set)
        for old, new in pairs:
            contents_by_old_key[old.key].add((new.fingerprint, new.start))
            ids_by_new_key[new.key].add(old.track_id)
        for old, new in pairs:
            if len(contents_by_old_key[old.key]) == len(ids_by_new_key[new.key]) == 1:
                yield old, new, rule
        old_entries = [old for old in old_entries if old.key not in contents_by_old_key]
        new_entries = [new for new in new_entries if new.key not in ids_by_new_key]


def get_match_keys(entry: Entry) -> set[Hashable]:
    """Return keys such that two entries can match only if they have one in common."""
    return {rule.get_key(entry) for rule in RULES} - {None}


def has_same_coded_opening(first: Entry, second: Entry) -> bool:
    """Whether two tracks have one length and start with the same bytes."""
    return first.start == second.start and (
        first.opening_hash == second.opening_hash
        or (
            first.head_hash == second.head_hash != ""
            and abs(first.duration - second.duration) <= MAX_PADDING_SECONDS
        )
    )


def is_completion(old: Entry, new: Entry) -> bool:
    """Whether `new`, at the location of `old`, may be the file that `old` was a part of."""
    return (
        (old.head_hash, old.start, old.title) == (new.head_hash, new.start, new.title)
        and new.duration > old.duration - MAX_PADDING_SECONDS
        and not _is_different_audio(old, new)
    )


def _correlate_signatures(old: Entry, new: Entry) -> float | None:
    """Correlate the windows that both signatures have. None if there are none."""
    signatures = old.chroma_signature or "", new.chroma_signature or ""
    length = min(map(len, signatures))

    def centre_windows(signature: str) -> Iterator[float]:
        for index in range(0, length, CHROMA_BAND_COUNT):
            levels = [int(digit, 16) for digit in signature[index : index + CHROMA_BAND_COUNT]]
            mean = sum(levels) / len(levels)
            yield from (level - mean for level in levels)

    try:
        return statistics.correlation(*(list(centre_windows(text)) for text in signatures))
    except ValueError:  # An empty or constant signature.
        return None


def _is_same_audio(old: Entry, new: Entry) -> bool:
    return (_correlate_signatures(old, new) or 0) >= MIN_SAME_CORRELATION


def _is_different_audio(old: Entry, new: Entry) -> bool:
    """True only for signatures of the same interval: a change of gain can move a fade's onset."""
    correlation = _correlate_signatures(old, new)
    is_aligned = abs(old.onset_seconds - new.onset_seconds) < MAX_PADDING_SECONDS / 2
    return is_aligned and correlation is not None and correlation < MAX_DIFFERENT_CORRELATION


def _is_other_version(old: Entry, new: Entry) -> bool:
    """Whether `new` is a recording, such as an instrumental, that may open as `old` does."""
    old_title, new_title = normalise_text(old.title), normalise_text(new.title)
    if has_same_coded_opening(old, new):  # Re-encoding would have changed it.
        return old.location != new.location or old_title != new_title
    old_words, new_words = (set(_VERSION_WORDS.findall(t)) for t in (old_title, new_title))
    return old.is_tagged == new.is_tagged and old_words != new_words


def _is_same_song(old: Entry, new: Entry) -> bool:
    """For entries with equal tags or an equal file name."""
    difference = abs(old.duration - new.duration)
    is_tagged = old.is_tagged and new.is_tagged
    if _is_other_version(old, new):
        return False
    if is_tagged and _get_tags(old)[:2] == _get_tags(new)[:2]:
        if difference <= MAX_PADDING_SECONDS:
            return not _is_different_audio(old, new)
        # The opening may have been cut, so different signatures are no evidence.
        tolerance = max(MAX_GAP_SECONDS, MAX_TRIMMED_FRACTION * old.duration)
        return difference <= tolerance or _is_same_audio(old, new)
    if old.chroma_signature or is_tagged:
        tolerance = MAX_GAP_SECONDS if is_tagged else MAX_TRIMMED_SECONDS
        return difference <= tolerance and _is_same_audio(old, new)
    return difference <= MAX_PADDING_SECONDS


def _is_same_recording(old: Entry, new: Entry) -> bool:
    """For entries whose keys are weak evidence."""
    return (
        abs(old.duration - new.duration) <= MAX_GAP_SECONDS
        and not _is_other_version(old, new)
        and _is_same_audio(old, new)
    )


def _is_equivalent_file(old: Entry, new: Entry) -> bool:
    """For files that have coexisted, whose user data is merged only on stronger evidence."""
    return _is_same_song(old, new) and (
        _is_same_recording(old, new)
        if old.chroma_signature and new.chroma_signature
        else old.is_tagged and new.is_tagged
    )


def _is_same_image(old: Entry, new: Entry) -> bool:
    return old.fingerprint in ("", new.fingerprint)


def _is_retagged_recording(old: Entry, new: Entry) -> bool:
    is_comparable = old.is_tagged and new.is_tagged
    is_other_artist = is_comparable and normalise_text(old.artist) != normalise_text(new.artist)
    return not is_other_artist and _is_same_recording(old, new)


def _is_untagged_part(old: Entry, new: Entry) -> bool:
    return old.start is not None and new.start is None and _is_same_recording(old, new)


def _get_tags(entry: Entry) -> tuple[str, str, str, int, int]:
    title, artist, album = map(normalise_text, (entry.title, entry.artist, entry.album))
    return title, artist, album, entry.disc or 1, entry.track_number


def _get_stem(entry: Entry) -> Hashable:
    cue_number = None if entry.start is None else entry.track_number
    return entry.root, os.path.splitext(entry.relative_path)[0], cue_number


def _get_image_and_title(entry: Entry) -> Hashable:
    return None if entry.start is None else (entry.opening_hash, entry.title)


def _get_image_and_number(entry: Entry) -> Hashable:
    return None if entry.start is None else (entry.opening_hash, entry.track_number)


def _get_part_directory(entry: Entry) -> Hashable:
    is_applicable = entry.start is not None or not entry.is_tagged
    return (entry.root, os.path.dirname(entry.relative_path)) if is_applicable else None


def _is_unique_in_image(old: Entry, new: Entry) -> bool:
    """Titles that repeat in a CUE sheet are left to the rule that compares track numbers."""
    return _is_same_image(old, new) and (
        old.track_number == new.track_number or _is_same_audio(old, new)
    )


# A corrected CUE sheet.
IMAGE_RULES = (
    Rule(_get_image_and_title, _is_unique_in_image, is_file_specific=True),
    Rule(_get_image_and_number, _is_same_image, is_file_specific=True),
)
REPLACEMENT_RULES = (
    Rule(_get_stem, _is_same_song, is_file_specific=True),  # 01.mp3 became 01.flac.
    Rule(_get_tags, _is_same_song),
)
RULES = (
    *IMAGE_RULES,
    Rule(lambda entry: entry.location, is_completion, is_file_specific=True),
    *REPLACEMENT_RULES,
    Rule(lambda entry: normalise_text(entry.title), _is_retagged_recording),
    Rule(_get_part_directory, _is_untagged_part),  # An image was split into untagged files.
)
# For a deleted file and one that was in the library already.
MERGE_RULES = (
    Rule(_get_stem, _is_equivalent_file, is_file_specific=True),
    Rule(_get_tags, _is_equivalent_file),
)
