"""The work of `pitviper new-plugin`."""

import re
from importlib.resources import files
from pathlib import Path

from jinja2 import Template

from pitviper.errors import PitviperError, suggest
from pitviper.interfaces import KINDS
from pitviper.recipes.registry import installed


def write_package(kind: str, name: str, folder: Path) -> Path:
    """Write the package into a new folder, and give the path of the plugin's module."""
    if kind not in KINDS:
        raise PitviperError(f"{kind!r} is not a kind of plugin. {suggest(kind, KINDS)}")
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise PitviperError(f"{name!r}: a name is lower-case words joined by hyphens: my-edges.")
    module = f"pitviper_{name.replace('-', '_')}"
    if name in installed().names(kind) or module in ("pitviper_plugins", "pitviper_recipes"):
        raise PitviperError(f"The name {name!r} is taken. Choose another.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PitviperError(f"{folder}: this exists already. Choose another place with --out.")
    class_name = "".join(word.capitalize() for word in re.split("[-_]", name)) + kind.capitalize()
    folder.mkdir(parents=True, exist_ok=True)
    for file, template in {
        f"{module}.py": f"{kind}.py",
        f"test_{module}.py": "test.py",
        "pyproject.toml": "pyproject.toml",
    }.items():
        text = (files("pitviper.cli") / "templates" / f"{template}.jinja").read_text("utf-8")
        filled = Template(text, keep_trailing_newline=True).render(
            kind=kind, name=name, module=module, class_name=class_name
        )
        (folder / file).write_text(filled, "utf-8")
    return folder / f"{module}.py"
