import ssl
import time
import traceback
from types import SimpleNamespace

import pytest
import trustme

from pitviper import PitviperError
from pitviper_plugins.sensors.video import Video, connecting
from tests.emulators.streams import LOOPBACK, RtspCamera
from tests.footage import first, likeness, visible


@pytest.mark.parametrize(
    "credentials", ["admin:hunter2", "me@home:hunter 2", "admin:hunter@2#1", "admin:hunter/2?"]
)
def test_rtsp_with_a_password_as_it_is_typed(credentials):
    with RtspCamera(visible, credentials) as camera:
        sensor = Video.for_source(f"rtsp://{credentials}@{camera.address}/live")
        frames = first(sensor.model_copy(update={"timeout": 20}), 3, "visible")
    assert likeness(frames[0].image, visible()) > 0.9
    assert sensor.live
    assert sensor.label == f"rtsp://***@{camera.address}/***"


def test_a_url_that_reads_two_ways_is_not_opened(monkeypatch):
    monkeypatch.delattr(connecting, "open_video_stream")
    with pytest.raises(PitviperError, match=r"^rtsp://\*\*\*: its host is .* unclear"):
        first(Video(source=f"rtsp://admin:hun@ter/2@{LOOPBACK}/live"), 1)


def test_a_wrong_password_is_not_tried_again_for_minutes(monkeypatch):
    now = time.monotonic()
    monkeypatch.setattr(connecting, "time", SimpleNamespace(monotonic=lambda: now))
    with RtspCamera(visible, "admin:hunter2") as camera:
        url, tries = f"rtsp://admin:hunter3@{camera.address}/live", []
        for seconds in (0, 1, 290, 10, 590, 11):
            now += seconds
            with pytest.raises(PitviperError, match="refused the user name or password") as refusal:
                first(Video(source=url), 1)
            tries.append(camera.connections)
    assert tries == [1, 1, 1, 2, 2, 3]
    assert "hunter" not in "".join(traceback.format_exception(refusal.value, limit=0))


@pytest.mark.parametrize("name", [None, "camera.invalid"])
def test_rtsps_trusts_the_certificate_that_is_named_and_no_other(tmp_path, name):
    own, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    own.issue_cert(name or LOOPBACK).configure_cert(tls)
    own.cert_pem.write_to_path(tmp_path / "own.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    with RtspCamera(visible, "admin:hunter2", tls) as camera:
        url = f"rtsps://admin:hunter2@{camera.address}/live"
        trusted = Video(
            source=url, certificate=tmp_path / "own.pem", certificate_name=name, timeout=20
        )
        with pytest.raises(PitviperError, match="signs its own certificate"):
            first(Video(source=url), 1)
        for wrong in (
            {"certificate": tmp_path / "other.pem"},
            {"certificate_name": "other.invalid"},
        ):
            with pytest.raises(PitviperError, match="`certificate` is this camera's"):
                first(trusted.model_copy(update=wrong), 1)
        assert not camera.requests
        assert likeness(first(trusted, 1, "visible")[0].image, visible()) > 0.9
