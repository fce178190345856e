"""Where `detect` puts each recording's output, and what it must not overwrite."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from pitviper.imaging.reading import is_image
from pitviper.interfaces import Sensor
from pitviper.streams.outputs.pictures import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from pitviper.types import Band
from pitviper.utils.files import protect_inputs

Sensors: TypeAlias = Mapping[Band, Sensor]


def protect_recordings(
    recordings: Sequence[Sensors],
    others: Sequence[Path],
    out: Path | None,
    render: Path | None,
    explain: Path | None,
) -> None:
    """Refuse outputs that would replace part of a recording, or one of the other inputs."""
    sources = [Path(sensor.label) for sensors in recordings for sensor in sensors.values()]
    sources += others
    if out:  # a results file may live among a folder's images
        protect_inputs(out, [source for source in sources if not source.is_dir()])
    if render and is_folder(render) and len(recordings) > 1:
        # One source's pictures could replace another source.
        protect_inputs(render, {file.parent for file in files_of(*recordings) if is_image(file)})
    for path in filter(None, (render, explain)):
        protect_inputs(path, [source for source in sources if not source.is_dir() or path.is_dir()])
        if path.is_file():
            protect_inputs(path, files_of(*recordings))


def files_of(*recordings: Sensors) -> Iterator[Path]:
    """The resolved path of every file that these recordings read."""
    for band, sensor in (item for sensors in recordings for item in sensors.items()):
        source = Path(sensor.label)
        files = [source / name for name in sensor.by_file(band)] if source.is_dir() else [source]
        yield from (file.resolve() for file in files)


def is_folder(render: Path) -> bool:
    return render.suffix.lower() not in (*VIDEO_SUFFIXES, *IMAGE_SUFFIXES)


def own_place(render: Path, part: str) -> Path:
    """Where one of several recordings is rendered."""
    if is_folder(render):
        return render / part
    return render.with_stem(f"{render.stem}-{part}") if part else render
