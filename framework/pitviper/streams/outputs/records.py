"""A frame's result as one line of JSON."""

import json
from typing import Any, TextIO, TypeAlias

from pitviper.errors import PitviperError
from pitviper.streams.loop import Result

Record: TypeAlias = dict[str, Any]


def record(result: Result) -> Record:
    people, time = result.detections, result.frame.time
    pairs = zip(people.xyxy.round(2).tolist(), people.confidence.round(8).tolist(), strict=True)
    return {
        "source": result.source,
        "frame": result.number,
        "name": result.frame.name,
        "time": None if time is None else round(time, 6),
        "detections": [{"box": box, "score": score} for box, score in pairs],
    } | ({"bands": dict(people.bands)} if people.bands else {})


def write_line(file: TextIO, entry: Record) -> None:
    """Flushed, so that a kill loses no result."""
    try:
        file.write(json.dumps(entry) + "\n")
        file.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PitviperError(f"{file.name}: cannot write it: {error.strerror}.") from error
