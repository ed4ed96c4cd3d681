import resource
import signal
from contextlib import contextmanager

import pytest


@pytest.fixture
def limit_file_size():
    """A context manager in which writing past `size_bytes` fails, as it does on a full disk."""

    @contextmanager
    def apply_limit(size_bytes):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)

    return apply_limit
