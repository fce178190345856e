"""URLs as people type them, and the little of one that is safe to show."""

import re
from urllib.parse import quote

_HOST = r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::\d{1,5})?"
_AUTHORITY = re.compile(rf"{_HOST}(?=[/?#]|$)")
# A URL that has been through `Path` has one slash left, or on Windows a backslash.
_START = re.compile(
    r"[a-z][a-z0-9+]{1,15}://|(?<![a-z])(?:rtsp|rtmp|http|mqtt|rtp|srt|udp|tcp|gopro)s?:[/\\]+",
    re.I,
)
_WITHOUT_SCHEME = re.compile(r"(?<![^\s'\"(])[A-Za-z][\w.@]{0,64}:[^\s/\\]{1,256}@(?=[\w\[])")
_HIDDEN = "***"


def redact(text: str) -> str:
    """The text with each URL cut down to its scheme, host and port. The rest may be secret."""
    return "\n".join(map(_redact_line, text.split("\n")))


def escape_credentials(url: str) -> str | None:
    """The URL with its user name and password percent-encoded. None if its host is unclear."""
    scheme, slashes, rest = url.partition("://")
    if not (parts := _split(rest)):
        return None
    credentials, host, tail = parts
    escaped = re.sub(r"[@#/?\[\] ]", lambda match: quote(match[0], safe=""), credentials)
    return f"{scheme}{slashes}{escaped}{'@' if credentials else ''}{host}{tail}"


def _split(rest: str) -> tuple[str, str, str] | None:
    """What follows the scheme, as credentials, host and tail."""
    head = re.split(r"[/?]", rest, maxsplit=1)[0]
    start = head.rfind("@") + 1
    host = _AUTHORITY.match(rest, start)
    if later := rest.find("@", len(head)) + 1:
        if not host:  # the password holds / or ?
            start = rest.rfind("@") + 1
            host = None if "=" in rest[later:start] else _AUTHORITY.match(rest, start)
        elif "=" not in rest[len(head) : later]:  # or else the @ is in a parameter's value
            return None
    return (rest[: max(start - 1, 0)], host[0], rest[host.end() :]) if host else None


def _redact_line(line: str) -> str:
    starts = list(_START.finditer(line))
    ends = [start.start() for start in starts] + [len(line)]
    shown = [_WITHOUT_SCHEME.sub(f"{_HIDDEN}@", line[: ends[0]])]
    for start, end in zip(starts, ends[1:], strict=True):
        following = line[start.end() : end]
        mark = line[start.start() - 1 : start.start()]
        closing = mark in ("'", '"') and re.search(rf"{mark}[.,:)\]}}]*(?: |$)", following)
        length = closing.start() if closing else _length(following)
        shown += start[0], _harmless(following[:length]), following[length:]
    return "".join(shown)


def _length(text: str) -> int:
    """How much of the text after a scheme is the URL. A password may hold spaces."""
    clause = text.partition(": ")[0]
    if clause == _HIDDEN or _split(clause):
        text = clause
    credentials = text.rfind("@") + 1
    word = re.split(r"\s", text[credentials:], maxsplit=1)[0]
    if "=" in text[:credentials] + word:
        word = text[credentials:].partition(": ")[0]
    return credentials + len(word.rstrip(" .,:;'\"`)}"))


def _harmless(rest: str) -> str:
    if not rest or rest == _HIDDEN:
        return rest
    parts = _split(rest.replace("\\", "/"))
    if not parts or "@" in parts[2]:
        return _HIDDEN
    credentials, host, tail = parts
    user = f"{_HIDDEN}@" if credentials else ""
    return user + host + (f"/{_HIDDEN}" if tail.strip("/") else tail)
