import subprocess
import sys


def test_remote_control_imports_no_slow_module():
    """Covers the lazy import that the import-linter contract has to ignore."""
    program = "import sys, oddly.tui.cli, oddly.tui.commands.ctl; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "textual", "oddly.core.services"} & set(modules)
