"""The model file: a ZIP of `model.json` and `.npy` arrays, with no pickle in it."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from pitviper.errors import PitviperError
from pitviper.types import Array
from pitviper.utils.files import atomic

FORMAT = 2
SUFFIX = ".pitviper"
MAX_BYTES = 2**29
"""Unpacked. The built-in models are under 5 MB."""
_MAX_HEADER_BYTES = 2**20
_MAX_ARRAYS = 10_000
_HEADER = "model.json"


class _Versioned(BaseModel):
    model_config = ConfigDict(defer_build=True)
    format: int


class TrainingSet(BaseModel):
    model_config = ConfigDict(defer_build=True)
    name: str
    frames: int
    people: int


class Header(_Versioned):
    recipe: dict[str, Any]
    """With every default filled in."""
    packages: dict[str, str] = {}
    """The package behind each plugin, by `kind name`."""
    trained_on: list[TrainingSet] = []


def is_model(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX or (path.is_file() and zipfile.is_zipfile(path))


def has_header(path: Path) -> bool:
    """Whether the file's content is a model's, whatever its name and format."""
    try:
        with _opened(path) as archive:
            text = _read(archive, archive.getinfo(_HEADER), _MAX_HEADER_BYTES)
            return bool(Header.model_validate_json(text))
    except PitviperError:
        return False


def write(path: Path, header: Header, arrays: Mapping[str, Array]) -> None:
    """Equal contents give equal bytes."""
    members = {_HEADER: header.model_dump_json(indent=1).encode()}
    for key, array in sorted(arrays.items()):
        if np.asarray(array).dtype.kind not in "biuf":
            raise PitviperError(f"The state {key!r} is not an array of numbers.")
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        members[f"{key}.npy"] = buffer.getvalue()
    if sum(map(len, members.values())) > MAX_BYTES:
        raise PitviperError(f"{path}: the model is over the limit of {MAX_BYTES:,} bytes.")
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read_header(path: Path) -> Header:
    with _opened(path) as archive:
        text = _read(archive, archive.getinfo(_HEADER), _MAX_HEADER_BYTES)
        version = _Versioned.model_validate_json(text).format
        if version > FORMAT:
            raise PitviperError(
                f"{path}: this model has format {version}, and this pitviper reads up to "
                f"{FORMAT}. Upgrade pitviper."
            )
        return Header.model_validate_json(text)


def read_arrays(path: Path) -> dict[str, Array]:
    with _opened(path) as archive:
        return {
            member.filename.removesuffix(".npy"): _array(_read(archive, member, MAX_BYTES))
            for member in archive.infolist()
            if member.filename.endswith(".npy")
        }


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo, max_bytes: int) -> bytes:
    if member.file_size > max_bytes:
        raise ValueError(f"{member.filename} is over the limit of {max_bytes:,} bytes")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{member.filename} is packed by an unknown method")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _array(content: bytes) -> Array:
    """`np.load` would allocate whatever shape the header claims."""
    buffer = io.BytesIO(content)
    np.lib.format.read_magic(buffer)
    try:
        shape, _, dtype = np.lib.format.read_array_header_1_0(buffer)
    except Exception as error:  # NumPy lets tokenizer and syntax errors through
        raise ValueError("an array's header is unreadable") from error
    if dtype.kind not in "biuf":
        raise ValueError("it holds an array that is not of numbers")
    if math.prod(shape) * dtype.itemsize != len(content) - buffer.tell():
        raise ValueError("an array is not of its stated size")
    return np.load(io.BytesIO(content), allow_pickle=False)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    if not path.is_file():
        raise PitviperError(f"{path}: there is no such model file.")
    too_large = PitviperError(
        f"{path}: the model is over the limit of {MAX_BYTES:,} bytes or {_MAX_ARRAYS:,} arrays."
    )
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > _MAX_ARRAYS or sum(m.file_size for m in members) > MAX_BYTES:
                raise too_large
            yield archive
    except ValidationError as error:
        cause = error.errors()[0]
        raise PitviperError(f"{path}: {_HEADER} is damaged: {cause['msg']}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise PitviperError(f"{path}: not a pitviper model, or a damaged one: {error}.") from error
