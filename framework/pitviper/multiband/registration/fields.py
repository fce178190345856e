"""A calibration file's named values, from MATLAB, XML, YAML or JSON."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from pitviper.errors import PitviperError
from pitviper.utils import parsing
from pitviper.utils.faults import report
from pitviper.utils.files import read_text

MAX_MATLAB_BYTES = 2**26
_MATLAB_NAMES = ("KK", "kc", "KK_left", "kc_left", "KK_right", "kc_right", "R", "nx", "ny")


def read_fields(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise PitviperError(f"{path}: there is no such calibration file.")
    if path.suffix.lower() == ".mat":
        return _matlab(path)
    text = read_text(path, parsing.MAX_BYTES).strip()
    fields = _xml(text) if text.startswith("<") else _yaml(text, path)
    if not isinstance(fields, dict):
        raise PitviperError(f"{path}: not a calibration: it holds no named values.")
    return fields


def _matlab(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_MATLAB_BYTES:
        raise PitviperError(f"{path}: larger than the limit of {MAX_MATLAB_BYTES:,} bytes.")
    script = Path(__file__).with_name("matlab.py")
    command = [sys.executable, "-P", str(script), str(path), *_MATLAB_NAMES]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if run.returncode:
        cause = run.stderr.strip().rpartition("\n")[2] or "the reader crashed"
        raise PitviperError(f"{path}: not a MATLAB file, or a damaged one ({cause}).")
    return json.loads(run.stdout)


def _yaml(text: str, path: Path) -> Any:
    """OpenCV's own reader takes no other tool's YAML, and others do not take its two additions."""
    document = parsing.parse(re.sub(r"(?m)^%YAML.*|!!opencv-[\w-]+", "", text), path)
    if document.faults:
        raise report(document.faults)
    return document.data


def _xml(text: str) -> dict[str, Any]:
    from defusedxml.ElementTree import ParseError, fromstring

    try:
        root = fromstring(text)
    except ParseError as error:
        raise ValueError(f"not valid XML: {error}") from error
    fields: dict[str, Any] = {}
    for node in root:
        words = (node.findtext("data") or node.text or "").strip('" \t\n').split()
        value = words[0] if len(words) == 1 else words
        fields[node.tag] = 0 if value == "0" else value
    return fields
