"""A GoPro on loopback: Open GoPro's HTTP commands, and a real UDP stream."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.emulators.streams import LOOPBACK, UdpBroadcast


class GoProEmulator:
    """`replies` maps a path to the (HTTP status, body) that replaces its normal reply."""

    def __init__(self, picture, rate=30):
        self.picture, self.rate = picture, rate
        self.requests, self.replies = deque(maxlen=1000), {}
        self.broadcast, self._port = None, 0
        self.plug()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()

    def plug(self):
        self._server = HTTPServer((LOOPBACK, self._port), _Handler)
        self._server.camera, self._port = self, self._server.server_port
        self.address = f"{LOOPBACK}:{self._port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def unplug(self):
        """It comes back idle, so its stream has to be started again."""
        self._server.shutdown()
        self._server.server_close()
        self._stop()

    @property
    def paths(self):
        return [path for path, _ in list(self.requests)]

    def answer(self, path, query):
        self.requests.append((path, query))
        if path in self.replies:
            return self.replies[path]
        if path in ("webcam/start", "camera/stream/start"):
            if self.broadcast:
                return (200, {"status": 2, "error": 4}) if "webcam" in path else (409, {})
            self.broadcast = UdpBroadcast(lambda n: self.picture(n), int(query["port"]), self.rate)
        elif path in ("webcam/stop", "webcam/exit", "camera/stream/stop"):
            self._stop()
        elif path not in ("webcam/status", "camera/keep_alive", "camera/control/wired_usb"):
            return 404, {}
        return 200, {"status": 2 if self.broadcast else 1, "error": 0} if "webcam" in path else {}

    def _stop(self):
        if self.broadcast:
            self.broadcast.stop()
        self.broadcast = None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        path, query = url.path.removeprefix("/gopro/"), dict(parse_qsl(url.query))
        status, body = self.server.camera.answer(path, query)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass
