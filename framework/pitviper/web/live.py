"""The live page, served to this machine alone."""

import base64
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

import cv2

from pitviper.errors import PitviperError
from pitviper.frame import Frame
from pitviper.streams.live.watch import Watch

_LOOPBACK = "127.0.0.1"
_MAX_WIDTH = 960
_POLICY = (
    "default-src 'none'; img-src data:; connect-src 'self'; frame-ancestors 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'"
)


@contextmanager
def serving(watch: Watch, port: int) -> Iterator[str]:
    """Serve the page, and give its URL. Port 0 is any free one."""
    try:
        server = ThreadingHTTPServer((_LOOPBACK, port), partial(_Handler, watch))
    except OSError as error:
        raise PitviperError(f"Port {port}: {error.strerror}. Give another --port.") from error
    with server:
        threading.Thread(target=server.serve_forever, args=[0.2], daemon=True).start()
        try:
            yield f"http://{_LOOPBACK}:{server.server_port}/"
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    timeout = 5

    def __init__(self, watch: Watch, *connection: Any) -> None:
        self._watch = watch
        with suppress(ConnectionError):  # the tab was closed
            super().__init__(*connection)

    def do_GET(self) -> None:
        # A page elsewhere can point its own name at loopback; the Host header gives it away.
        if self.headers.get("Host", "").partition(":")[0] not in (_LOOPBACK, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif self.path == "/":
            self._send("text/html", files("pitviper.web").joinpath("live.html").read_bytes())
        elif self.path == "/state":
            self._send("application/json", json.dumps(_state(self._watch)).encode())
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not news."""

    def _send(self, kind: str, body: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)


def _state(watch: Watch) -> dict[str, Any]:
    """Pictures and boxes travel together, so that they are of one moment."""
    result = watch.latest
    frames = result.frames if result else {}
    pictures = {band: _picture(frame) for band, frame in frames.items()}
    return watch.status() | {"result": result and result.record(), "pictures": pictures}


def _picture(frame: Frame) -> dict[str, Any] | None:
    try:
        pixels = frame.pixels
    except PitviperError:  # a band that the detector left out may be one that it cannot show
        return None
    if frame.width > _MAX_WIDTH:
        size = _MAX_WIDTH, max(1, frame.height * _MAX_WIDTH // frame.width)
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    bgr = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return {"width": frame.width, "height": frame.height, "jpeg": base64.b64encode(jpeg).decode()}
