"""The installed network: a ZIP file of the graph and its licence, with checksums."""

import zipfile
from pathlib import Path

from oddly.core.store.atomic import lock_file, write_atomically
from oddly.core.store.paths import AppPaths

# Increment this when the graph's inputs or outputs change: the network must then be reinstalled.
GRAPH_REVISION = 1
GRAPH_NAME = "graph.onnx"
LICENCE = """\
MusiCNN, by Jordi Pons and Xavier Serra (2019). This graph holds weights from `musicnn` 0.1.0.

Copyright (c) Music Technology Group, Universitat Pompeu Fabra 2019. Code developed by Jordi Pons
(www.jordipons.me).

Permission to use, copy, modify, and/or distribute this software for any purpose with or without
fee is hereby granted, provided that the above copyright notice and this permission notice appear
in all copies.

THE SOFTWARE IS PROVIDED "AS IS" AND THE AUTHOR DISCLAIMS ALL WARRANTIES WITH REGARD TO THIS
SOFTWARE INCLUDING ALL IMPLIED WARRANTIES OF MERCHANTABILITY AND FITNESS. IN NO EVENT SHALL THE
AUTHOR BE LIABLE FOR ANY SPECIAL, DIRECT, INDIRECT, OR CONSEQUENTIAL DAMAGES OR ANY DAMAGES
WHATSOEVER RESULTING FROM LOSS OF USE, DATA OR PROFITS, WHETHER IN AN ACTION OF CONTRACT,
NEGLIGENCE OR OTHER TORTIOUS ACTION, ARISING OUT OF OR IN CONNECTION WITH THE USE OR PERFORMANCE
OF THIS SOFTWARE.
"""


def get_graph_path(paths: AppPaths) -> Path:
    return paths.data / "models" / f"musicnn-{GRAPH_REVISION}.zip"


def read_graph(path: Path) -> bytes | None:
    """Return the serialised ONNX model, or None if the file is missing or corrupt."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read(GRAPH_NAME)
    except OSError, zipfile.BadZipFile, KeyError, EOFError, RuntimeError:
        return None


def write_graph(path: Path, graph: bytes) -> None:
    with lock_file(path), write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(GRAPH_NAME, graph)
        archive.writestr("LICENCE.txt", LICENCE)
