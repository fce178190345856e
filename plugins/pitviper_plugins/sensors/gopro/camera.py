"""Open GoPro: commands over HTTP, to a camera that then pushes MPEG-TS over UDP."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode

from pitviper import PitviperError

_HTTP_PORT = 8080
_QUICK_SECONDS, _STARTING_SECONDS = 1, 10
_KEEP_ALIVE_SECONDS = 2.5
_MAX_REPLY_BYTES = 2**16
_STREAMING, _UNAVAILABLE = (2, 3), 4
_WEBCAM_ERRORS = {
    1: "it could not set the preset",
    2: "it could not set the window size; try another `resolution`",
    3: "it could not start the stream",
    4: "the shutter is in use; stop the recording",
    5: "it timed out",
    6: "a parameter is invalid; try without `resolution`, `fov` and `udp_port`",
    7: "the webcam is unavailable; a HERO9, 10 or 11 offers it only over USB",
    8: "it has left webcam mode",
}
_HTTP_ADVICE = {
    404: "Open GoPro needs a HERO9 or later, with recent firmware.",
    409: "Its stream is in use: close any app that shows it, stop recording, or restart it.",
    500: "Check that it is idle, and update its firmware: a HERO13 with 01.10.00 always says this.",
    501: "This model does not offer it.",
    503: "It is busy.",
}


class RefusedError(PitviperError):
    """The camera is there, and said no."""


class Camera:
    """`address` is HOST or HOST:PORT. No proxy is used, and no redirect followed."""

    def __init__(self, address: str) -> None:
        host, _, port = address.partition(":")
        self._host, self._port = host, int(port or _HTTP_PORT)
        self._name = f"The GoPro at {address}"
        self.local_address = ""
        """This machine, as the camera sees it. It is known after the first command."""

    @contextmanager
    def webcam(self, query: Mapping[str, int]) -> Iterator[None]:
        with suppress(RefusedError):  # it means nothing over Wi-Fi
            self._get("camera/control/wired_usb", {"p": 0})
        status = self._get("webcam/status").get("status")
        if status == _UNAVAILABLE:
            raise RefusedError(f"{self._name}: {_WEBCAM_ERRORS[7]}.")
        if status in _STREAMING:  # left over from a program that was killed
            self._get("webcam/stop", seconds=_STARTING_SECONDS)
        with self._running("webcam/start", query, "webcam/stop", "webcam/exit"):
            yield

    @contextmanager
    def preview(self, query: Mapping[str, int]) -> Iterator[None]:
        with suppress(RefusedError):  # over USB, all but the webcam's commands need this
            self._get("camera/control/wired_usb", {"p": 1})
        with suppress(RefusedError):
            self._get("camera/stream/stop")
        with self._running("camera/stream/start", query, "camera/stream/stop"):
            yield

    @contextmanager
    def _running(self, start: str, query: Mapping[str, int], *stops: str) -> Iterator[None]:
        ended = threading.Event()
        threading.Thread(target=self._keep_alive, args=[ended], daemon=True).start()
        try:
            if code := self._get(start, query, _STARTING_SECONDS).get("error"):
                cause = _WEBCAM_ERRORS.get(code) if isinstance(code, int) else None
                raise RefusedError(f"{self._name} gave error {code!r:.40}: {cause or 'unknown'}.")
            yield
        finally:
            ended.set()
            with suppress(PitviperError):  # it may be gone
                for stop in stops:
                    with suppress(RefusedError):
                        self._get(stop)

    def _keep_alive(self, ended: threading.Event) -> None:
        while not ended.wait(_KEEP_ALIVE_SECONDS):
            with suppress(PitviperError):  # a camera that is gone shows as a silent stream
                self._get("camera/keep_alive")

    def _get(
        self, path: str, query: Mapping[str, int] | None = None, seconds: float = _QUICK_SECONDS
    ) -> dict[str, Any]:
        try:
            with closing(HTTPConnection(self._host, self._port, timeout=seconds)) as connection:
                connection.connect()
                self.local_address = connection.sock.getsockname()[0]
                connection.request("GET", f"/gopro/{path}?{urlencode(query or {})}".rstrip("?"))
                with connection.getresponse() as reply:
                    status, body = reply.status, reply.read(_MAX_REPLY_BYTES)
        except (OSError, HTTPException, UnicodeError) as error:
            raise PitviperError(
                f"{self._name} does not answer ({error}). Check that it is on, its address, and "
                "that its USB connection is GoPro Connect or that this machine is on its Wi-Fi."
            ) from error
        # Some models say that the preview is running already, and send it as asked.
        if (path, status) == ("camera/stream/start", 409):
            return {}
        if status != 200:
            advice = _HTTP_ADVICE.get(status, "Check that the address is the camera's.")
            raise RefusedError(f"{self._name} answered {path} with HTTP {status}. {advice}")
        with suppress(ValueError, RecursionError):
            if isinstance(answer := json.loads(body or b"{}"), dict):
                return answer
        raise RefusedError(f"{self._name} answered {path} with no JSON object. Check the address.")
