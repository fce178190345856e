"""Opening a network stream."""

import errno
import time
from collections.abc import Mapping
from pathlib import Path

import av

from pitviper import PitviperError, escape_credentials, open_video_stream, redact
from pitviper_plugins.sensors.video.decoding import Recording, lost

_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "analyzeduration": "100000",
    "fpsprobesize": "0",
    "overrun_nonfatal": "1",
}
_OPENING_SECONDS = 5
# Cameras lock a client out after a handful of wrong passwords.
_FIRST_WAIT_MINUTES, _LONGEST_WAIT_MINUTES = 5, 60
_TLS_ADVICE = (
    "Check the address. If the camera signs its own certificate, save that as a PEM file and name "
    "it in a recipe, as the sensor's `certificate`."
)
_NAMED_ADVICE = (
    "Check that `certificate` is this camera's, and has not expired. If it is made out to another "
    "name than the URL's host, give that as `certificate_name`."
)
_refused: dict[str, tuple[float, int]] = {}
"""For each URL whose password was refused: until when it is not tried, and for how many minutes."""


def open_stream(url: str, timeout: float, tls: Mapping[str, str], deinterlace: bool) -> Recording:
    name = redact(url)
    if not (escaped := escape_credentials(url)):
        raise PitviperError(
            f"{name}: its host is missing or unclear. Write scheme, user:password@host and path, "
            "with %2F for / and %3F for ? in the password, and %40 for @ in the path."
        )
    until, minutes = _refused.get(url, (0, 0))
    if minutes and time.monotonic() < until:
        raise _refusal(name, minutes)
    options = {**_OPTIONS, **tls}
    try:
        opened = open_video_stream(escaped, options, (max(_OPENING_SECONDS, timeout), timeout))
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        minutes = min(2 * minutes, _LONGEST_WAIT_MINUTES) or _FIRST_WAIT_MINUTES
        _refused[url] = time.monotonic() + 60 * minutes, minutes
        raise _refusal(name, minutes) from None
    except av.ProtocolNotFoundError as error:
        advice = "PyAV's wheel lacks it: install PyAV on an FFmpeg that has it."
        raise lost(name, error, advice) from None
    except av.FFmpegError as error:
        if error.errno == errno.EIO and url.lower().startswith(("rtsps:", "https:")):
            raise lost(name, error, _NAMED_ADVICE if tls else _TLS_ADVICE) from None
        raise lost(name, error) from None
    _refused.pop(url, None)
    return Recording(*opened, name, deinterlace, live=True)


def trusting(certificate: Path | None, name: str | None) -> dict[str, str]:
    """FFmpeg's options for TLS."""
    if certificate and not certificate.is_file():
        raise PitviperError(f"{certificate}: there is no such certificate file.")
    given = {"ca_file": certificate, "verifyhost": name, "tls_verify": (certificate or name) and 1}
    return {key: str(value) for key, value in given.items() if value}


def _refusal(name: str, minutes: int) -> PitviperError:
    return PitviperError(
        f"{name}: it refused the user name or password. So that the camera does not lock this "
        f"machine out, this run will not try them again for {minutes} minutes."
    )
