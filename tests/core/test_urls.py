from pathlib import PurePosixPath, PureWindowsPath
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitviper import PitviperError, escape_credentials, redact

SECRETS = [
    "rtsp://admin:hunter2@camera:554/live",
    "rtsp://admin:hun@ter2/x@camera/live",
    "rtsp://me@home:hunter2@camera/live",
    "rtsp://admin:my hunter2@camera/live",
    "rtsp://admin:1234 hunter2@camera/live",
    "rtsp://admin:my: hunter2@camera/live",
    "rtsp://admin:12#hunter2@camera",
    "rtsp://admin:hunter2/live",
    "rtsp://camera/user=admin&password=my@hunter2&channel=1",
    "rtsp://camera/hunter2/live",
    "http://hunter2@camera/",
    "http://camera/video?loginuse=admin&loginpas=hunter2",
    "HTTPS://camera?apikey=my hunter2",
    "srt://[::1]:9000?passphrase=hunter2",
]


@pytest.mark.parametrize("url", SECRETS)
def test_no_secret_reaches_a_message(url):
    for spelt in (url, PurePosixPath(url), PureWindowsPath(url)):
        for text in ("{}", "{}: refused", "No file is called '{}'.", "a\n{0} or {0}"):
            message = str(PitviperError(text.format(spelt)))
            assert "ter2" not in message
            assert redact(message) == message


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("rtsp://camera:554", None),
        ("See http://127.0.0.1:8000/ for more.", None),
        ("C:/frames/12:00@2x.png: damaged.", None),
        ("rtsp://a:b@camera:554/live: Ask me@home.", "rtsp://***@camera:554/***: Ask me@home."),
        ("Not 'http://camera/a?b=c d'. Try another.", "Not 'http://camera/***'. Try another."),
        ("admin:hunter2@camera/live: no such file.", "***@camera/live: no such file."),
    ],
)
def test_the_scheme_host_port_and_the_message_stay(text, shown):
    assert redact(text) == (shown or text)


@given(st.text("a1@#: [", min_size=1), st.sampled_from(["", "/live", ":554/a?user=me@home"]))
def test_a_password_is_never_taken_for_the_host(password, tail):
    escaped = escape_credentials(f"rtsp://admin:{password}@camera{tail}")
    assert urlsplit(escaped).hostname == "camera"
    assert unquote(urlsplit(escaped).password) == password


def test_what_is_escaped_already_stays():
    assert escape_credentials("rtsp://a:b%40c@camera/x") == "rtsp://a:b%40c@camera/x"
