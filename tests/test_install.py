import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).parents[1]


def test_a_built_wheel_works_outside_the_checkout(tmp_path, songs, oddly):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        PROJECT_DIRECTORY,
        source,
        ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "tests"),
    )
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(command, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(site)

    def list_files(directory):
        return {path.relative_to(directory) for path in directory.rglob("*") if path.is_file()}

    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["oddly"]
    for part in "core", "tui", "assets":
        assert list_files(site / "oddly" / part) == list_files(source / part)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    import_command = [sys.executable, "-c", "import oddly.assets as assets; print(assets.__file__)"]
    assert subprocess.check_output(import_command, text=True, **options).startswith(str(site))
    oddly("scan", songs / "beat", **options)
    assert len(oddly("similar", '"beat 1"', **options).stdout.splitlines()) == 5
