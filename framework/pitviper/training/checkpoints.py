"""The file from which interrupted training is resumed."""

import hashlib
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pitviper.errors import PitviperError
from pitviper.plugin import State
from pitviper.sample import Sample
from pitviper.utils.files import atomic

_RUN = "run"


class Checkpoints:
    """Each plugin's latest arrays, in one NumPy archive that knows its recipe and data."""

    def __init__(self, path: Path, resume: bool = False) -> None:
        self.path = path
        self._arrays: dict[str, Any] = {}
        if path.exists() and not resume:
            raise PitviperError(
                f"{path}: interrupted training left this checkpoint. Add --resume to go on from "
                "it, or delete it to start again."
            )
        if path.exists():
            try:
                with np.load(path) as archive:
                    self._arrays = dict(archive)
            except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
                raise PitviperError(f"{path}: not a checkpoint, or a damaged one.") from error

    def begin(self, recipe: object, datasets: Mapping[str, Sequence[Sample]]) -> None:
        """Refuse to go on from a run of another recipe, or on other labels."""
        digest = hashlib.sha256(repr(recipe).encode())
        for sample in (sample for samples in datasets.values() for sample in samples):
            digest.update(
                ascii((sample.name, sample.exhaustive)).encode() + sample.people.tobytes()
            )
        run = np.frombuffer(digest.digest(), np.uint8)
        if self._arrays and not np.array_equal(self._arrays.get(_RUN, ()), run):
            raise PitviperError(
                f"{self.path}: this checkpoint is of another recipe or other data. Repeat its "
                "command with --resume, or delete it."
            )
        self._arrays[_RUN] = run

    def load(self, role: str) -> State | None:
        prefix = f"{role}/"
        own = {k.removeprefix(prefix): v for k, v in self._arrays.items() if k.startswith(prefix)}
        return own or None

    def save(self, role: str, state: State) -> None:
        self._arrays |= {f"{role}/{key}": array for key, array in state.items()}
        with atomic(self.path) as partial, partial.open("wb") as file:
            np.savez(file, **self._arrays)
