"""Debian's mpd as a reference, and a client that exposes the raw protocol."""

import socket
import subprocess
from contextlib import closing, contextmanager

from tests.audio_capture import wait_until


class RawClient:
    def __init__(self, socket_path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(30)
        try:
            self.socket.connect(str(socket_path))
        except OSError:
            self.socket.close()
            raise
        self.file = self.socket.makefile("rb")
        self.greeting = self.file.readline()

    def send_line(self, line):
        self.socket.sendall((line.encode() if isinstance(line, str) else line) + b"\n")

    def read_response(self):
        """The lines up to and including `OK` or `ACK`, or up to the end of the connection."""
        lines = []
        for line in self.file:
            lines.append(line.decode().removesuffix("\n"))
            if line == b"OK\n" or line.startswith(b"ACK "):
                break
        return lines

    def run_command(self, line):
        self.send_line(line)
        return self.read_response()

    def get_values(self, line, key):
        *lines, last_line = self.run_command(line)
        assert last_line == "OK"
        return [line.partition(": ")[2] for line in lines if line.startswith(f"{key}: ")]

    def close(self):
        self.file.close()
        self.socket.close()


def quote_argument(text, quote='"'):
    return quote + text.replace("\\", "\\\\").replace(quote, f"\\{quote}") + quote


def wait_for_server(socket_path, timeout_seconds=60):
    def is_listening():
        try:
            RawClient(socket_path).close()
        except OSError:
            return False
        return True

    wait_until(is_listening, timeout_seconds)


@contextmanager
def run_reference_mpd(directory, music_directory):
    """Yield the socket's path once the files are indexed, unless `directory` has a database."""
    socket_path = directory / "reference.socket"
    (directory / "playlists").mkdir(parents=True, exist_ok=True)
    (directory / "mpd.conf").write_text(f"""
        music_directory "{music_directory}"
        playlist_directory "{directory}/playlists"
        db_file "{directory}/database"
        sticker_file "{directory}/stickers"
        bind_to_address "{socket_path}"
        zeroconf_enabled "no"
        max_output_buffer_size "65536"
        audio_output {{
            type "null"
            name "null"
            mixer_type "software"
        }}
    """)
    command = ["mpd", "--no-daemon", "--stderr", directory / "mpd.conf"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for_server(socket_path)
            with closing(RawClient(socket_path)) as client:
                wait_until(lambda: not client.get_values("status", "updating_db"))
            yield socket_path
        finally:
            process.kill()
