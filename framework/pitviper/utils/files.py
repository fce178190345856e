"""Reading and writing users' files without losing any."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pitviper.errors import PitviperError

# What Windows forbids, `.` and `..`, and a percent sign that would read as the code of one of them.
_UNSAFE = re.compile(r'[\x00-\x1f/\\:*?"<>|]|^\.(?=\.*$)|%(?=[01][\dA-F]|2[25AEF]|3[ACEF]|[57]C)')


def read_text(path: Path, max_bytes: int = 2**31) -> str:
    """A UTF-8 file, with or without a byte-order mark, with any line ends."""
    try:
        if path.stat().st_size > max_bytes:
            raise PitviperError(f"{path}: larger than the limit of {max_bytes:,} bytes.")
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise PitviperError(f"{path}: not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise PitviperError(f"{path}: {error.strerror}.") from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary file that replaces `path` once it is whole. Folders are made as needed."""
    if path.is_dir():
        raise PitviperError(f"{path}: this is a folder; give a file name.")
    if path.exists() and not path.is_file():  # /dev/stdout or a pipe
        yield path
        return
    target = path.resolve()
    partial = target.with_name(f".{target.stem[:100]}.{secrets.token_hex(4)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise PitviperError(f"{path}: cannot write it: {error.strerror or error}.") from error
    finally:
        if partial.is_file():
            partial.unlink()


def protect_inputs(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, or an existing file inside an input folder."""
    if not output.exists():
        return
    for source in inputs:
        inside = output.is_file() and source.resolve() in output.resolve().parents
        if source.exists() and (output.samefile(source) or inside):
            raise PitviperError(
                f"{output}: writing it would overwrite the input {source}. Choose another place."
            )


def spreadsheet_text(text: str) -> str:
    """Text for a CSV cell that a spreadsheet will not run as a formula."""
    formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if formula else text


def safe_name(text: str) -> str:
    """Text as one part of a path, on any system. No two texts give the same."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", text)
