"""Installing the neural network. Importing this module loads no numerical library."""

from collections.abc import Callable
from pathlib import Path

from oddly.core.features.musicnn.graph_file import get_graph_path, read_graph
from oddly.core.features.musicnn.specification import DOWNLOAD_SIZE
from oddly.core.store.atomic import FileFingerprint, get_file_fingerprint
from oddly.core.store.paths import AppPaths


class ModelService:
    def __init__(self, paths: AppPaths) -> None:
        self.graph_path = get_graph_path(paths)

    @property
    def is_network_installed(self) -> bool:
        return read_graph(self.graph_path) is not None

    def get_fingerprint(self) -> FileFingerprint:
        return get_file_fingerprint(self.graph_path)

    def install_network(self, directory: Path | None, on_progress: Callable[[str], None]) -> bool:
        """Install from `directory`, or else download. Return False if no download was needed.

        This imports librosa and onnx, so a long-running process runs `oddly model install` instead.
        """
        from oddly.core.features.musicnn.installation import install_graph

        if directory is None:
            if self.is_network_installed:
                return False
            on_progress(f"downloading the neural network ({DOWNLOAD_SIZE})")
        install_graph(self.graph_path, directory)
        return True
