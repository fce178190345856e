"""What is wrong with a recipe, and where."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from pitviper.errors import PitviperError

Key: TypeAlias = tuple[str | int, ...]


@dataclass(frozen=True)
class Place:
    """Where a value was written. With no file, it was an override."""

    file: Path | None = None
    line: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file or "--set", self.line) if part)

    def anchor(self, path: str) -> Path:
        """A path as written here, on any system, made absolute."""
        folder = self.file.parent if self.file else Path()
        return (folder / Path(path.replace("\\", "/")).expanduser()).absolute()


@dataclass(frozen=True)
class Fault:
    place: Place
    key: Key
    message: str

    def __str__(self) -> str:
        parts = (self.place, ".".join(map(str, self.key)), self.message)
        return ": ".join(str(part) for part in parts if part)


def report(faults: list[Fault]) -> PitviperError:
    ordered = sorted(dict.fromkeys(faults), key=lambda f: (str(f.place.file), f.place.line or 0))
    lines = [str(fault) for fault in ordered]
    return PitviperError("\n".join([f"{len(lines)} faults:", *lines] if lines[1:] else lines))
