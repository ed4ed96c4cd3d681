"""A loopback server that follows the API documents of ListenBrainz and Last.fm."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

TOKEN, API_KEY, API_SECRET = "user-token-123", "api-key-456", "api-secret-789"
CREDENTIALS = {"listenbrainz": [TOKEN], "lastfm": [API_KEY, API_SECRET]}


class ScrobbleServer(ThreadingHTTPServer):
    """`failures` maps a title to the (status, body, headers) of its next submissions."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api"
        self.listens, self.now_playing, self.failures = [], [], {}
        self.unapproved_count = 1
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def titles(self):
        return [listen["title"] for listen in self.listens]

    def accept_listen(self, listen, success):
        if failures := self.failures.get(listen["title"]):
            return failures.pop(0)
        self.listens.append(listen)
        return 200, success, {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        assert self.path == "/api/1/validate-token"
        is_valid = self.headers["Authorization"] == f"Token {TOKEN}"
        self._send_response(200, {"valid": is_valid, "user_name": "ada"}, {})

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/api/1/submit-listens":
            self._send_response(*self._handle_listenbrainz(json.loads(text)))
        else:
            self._send_response(*self._handle_lastfm(dict(parse_qsl(text))))

    def log_message(self, *arguments):
        pass

    def _handle_listenbrainz(self, document):
        if self.headers["Authorization"] != f"Token {TOKEN}":
            return 401, {"error": "Invalid authorization token."}, {}
        (payload,) = document["payload"]
        metadata = payload["track_metadata"]
        if document["listen_type"] == "playing_now":
            assert "listened_at" not in payload
            self.server.now_playing.append(metadata["track_name"])
            return 200, {"status": "ok"}, {}
        listen = {"title": metadata["track_name"], "time": payload["listened_at"]} | metadata
        return self.server.accept_listen(listen, {"status": "ok"})

    def _handle_lastfm(self, fields):
        signature, _ = fields.pop("api_sig"), fields.pop("format")
        text = "".join(map("".join, sorted(fields.items()))) + API_SECRET
        if signature != hashlib.md5(text.encode()).hexdigest() or fields["api_key"] != API_KEY:
            return 403, {"error": 13, "message": "Invalid method signature supplied"}, {}
        if fields["method"] == "auth.getToken":
            return 200, {"token": "request-token"}, {}
        if fields["method"] == "auth.getSession":
            self.server.unapproved_count -= 1
            if self.server.unapproved_count >= 0:
                return 403, {"error": 14, "message": "Unauthorized Token"}, {}
            return 200, {"session": {"key": TOKEN, "name": "ada"}}, {}
        assert fields["sk"] == TOKEN
        if fields["method"] == "track.updateNowPlaying":
            self.server.now_playing.append(fields["track"])
            return 200, {"nowplaying": {}}, {}
        listen = {"title": fields["track[0]"], "time": int(fields["timestamp[0]"])}
        return self.server.accept_listen(listen, make_scrobble_result(0))

    def _send_response(self, status, body, headers):
        if status is None:  # The connection closes without a response.
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else json.dumps(body).encode())


def make_scrobble_result(ignored_code):
    return {"scrobbles": {"scrobble": {"ignoredMessage": {"code": str(ignored_code)}}}}
