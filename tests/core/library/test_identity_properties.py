"""Random edits of a library never detach user data from its recording or attach it to another."""

import itertools
import os
import shutil
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import mediafile
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from oddly.core.library.marks import Mark
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from tests.audio_files import make_song, write_audio
from tests.scanning import scan_tags

RATE = 32000
RECORDING_COUNT = 5
SUFFIXES = (".flac", ".mp3", ".wav", ".m4a")
INDICES = st.integers(0, 99)
ROOTS = st.sampled_from(["local", "drive"])


@cache
def encode_recording(recording, suffix):
    """All recordings have one length. Recording 1 is recording 0 with a quieter last second."""
    samples = make_song("beat" if recording < 2 else "bells", max(1, recording), 4, RATE)
    if recording == 1:
        samples[-RATE:] /= 2
    with tempfile.TemporaryDirectory() as directory:
        return write_audio(Path(directory, f"a{suffix}"), samples, RATE).read_bytes()


@dataclass(frozen=True)
class File:
    recording: int
    title: str
    suffix: str = ".flac"


class LibraryEdits(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.directory = Path(tempfile.mkdtemp())
        self.paths = AppPaths.from_directory(self.directory / "home")
        self.files, self.deleted_files = {}, []
        self.serials = itertools.count()
        self.is_mounted = True
        # Recordings edited since they were last scanned. A file that is both re-encoded and
        # retitled in between may have nothing in common with its entry.
        self.retitled, self.reencoded = set(), set()

    def teardown(self):
        try:
            if self.files:
                self.is_mounted or self.toggle_mount()
                self.scan_and_check(None)
        finally:
            shutil.rmtree(self.directory)

    @initialize()
    def create_library(self):
        for recording in range(RECORDING_COUNT):
            root = "drive" if recording % 2 else "local"
            self.write_file(path := self.make_path(root), File(recording, f"Song {recording}"))
            os.utime(path, (1e9, 1e9 + recording))
        for root in "local", "drive":
            (self.directory / root / "corrupt.mp3").touch()  # An empty root counts as unmounted.
        services = Services(self.paths)
        services.library.add_roots([self.directory / "local", self.directory / "drive"])
        scan_tags(services, needs_chroma=False)
        self.identities = {}
        for track in services.library.snapshot.tracks:
            recording = self.files[Path(track.path)].recording
            self.identities[recording] = track.id, track.added
            services.library.set_mark(
                Mark.FAVOURITE if recording % 2 else Mark.NEVER, [track], True
            )
        assert len({track_id for track_id, _ in self.identities.values()}) == RECORDING_COUNT

    def make_path(self, root, suffix=".flac"):
        serial = next(self.serials)
        root = root if self.is_mounted else "local"
        return self.directory / root / f"album {serial % 2}" / f"file{serial}{suffix}"

    def write_file(self, path, file):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_recording(file.recording, file.suffix))
        tags = mediafile.MediaFile(path)
        tags.update({"title": file.title, "artist": "Band", "album": "Album"})
        tags.save()
        self.files[path] = file

    def remove_file(self, path):
        path.unlink()
        return self.files.pop(path)

    def select_path(self, index):
        paths = [path for path in self.files if path.exists()]
        return paths[index % len(paths)]

    def has_files(self):
        return any(path.exists() for path in self.files)

    @precondition(has_files)
    @rule(index=INDICES, root=ROOTS)
    def move_file(self, index, root):
        file = self.remove_file(self.select_path(index))
        self.write_file(self.make_path(root, file.suffix), file)

    @precondition(has_files)
    @rule(first=INDICES, second=INDICES)
    def swap_names(self, first, second):
        paths = list(dict.fromkeys(map(self.select_path, (first, second))))
        files = [self.remove_file(path) for path in paths]
        for path, file in zip(reversed(paths), files, strict=True):
            self.write_file(path.with_suffix(file.suffix), file)

    @precondition(has_files)
    @rule(index=INDICES, root=ROOTS)
    def copy_file(self, index, root):
        file = self.files[self.select_path(index)]
        self.write_file(self.make_path(root, file.suffix), file)

    @precondition(has_files)
    @rule(index=INDICES)
    def retag_file(self, index):
        file = self.files[path := self.select_path(index)]
        if file.recording in self.reencoded:
            self.scan_and_check(None)
        self.write_file(path, replace(file, title=f"Title {next(self.serials)}"))
        self.retitled.add(file.recording)

    @precondition(has_files)
    @rule(index=INDICES, suffix=st.sampled_from(SUFFIXES))
    def reencode_file(self, index, suffix):
        file = self.files[path := self.select_path(index)]
        has_copies = sum(other.recording == file.recording for other in self.files.values()) > 1
        if file.recording in self.retitled or has_copies or file.recording in self.reencoded:
            self.scan_and_check(None)
        self.remove_file(path)
        self.write_file(path.with_suffix(suffix), replace(file, suffix=suffix))
        self.reencoded.add(file.recording)

    @precondition(has_files)
    @rule(index=INDICES)
    def delete_file(self, index):
        self.deleted_files.append(self.remove_file(self.select_path(index)))

    @precondition(lambda self: self.deleted_files)
    @rule(root=ROOTS)
    def restore_file(self, root):
        file = self.deleted_files.pop()
        self.write_file(self.make_path(root, file.suffix), file)

    @rule()
    def toggle_mount(self):
        paths = self.directory / "drive", self.directory / "unmounted"
        if self.is_mounted and any(
            file.recording in self.reencoded for file in self.files.values()
        ):
            self.scan_and_check(None)
        Path.rename(*(paths if self.is_mounted else reversed(paths)))
        self.is_mounted = not self.is_mounted

    @rule()
    def delete_cache(self):
        shutil.rmtree(self.paths.cache, ignore_errors=True)

    @rule(batch_size=st.sampled_from([None, 1]))
    def scan_and_check(self, batch_size):
        scan_tags(services := Services(self.paths), batch_size, needs_chroma=False)
        tracks = [track for track in services.library.snapshot.tracks if track.available]
        assert {Path(track.path) for track in tracks} == set(filter(Path.exists, self.files))
        favourite_ids = services.mark_store.get_track_ids(Mark.FAVOURITE)
        for track in tracks:
            recording = self.files[Path(track.path)].recording
            assert (track.id, track.added) == self.identities[recording]
            assert (track.id in favourite_ids) == bool(recording % 2)
        unseen = {f.recording for f in self.deleted_files} | {
            file.recording for path, file in self.files.items() if not path.exists()
        }
        self.retitled &= unseen
        self.reencoded &= unseen


TestLibraryEdits = LibraryEdits.TestCase
TestLibraryEdits.settings = settings(
    max_examples=20, stateful_step_count=20, phases=[Phase.generate]
)  # Shrinking takes minutes.
