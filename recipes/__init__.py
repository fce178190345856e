"""The built-in recipes and their trained models."""

from pathlib import Path

from pitviper.hooks import hookimpl


@hookimpl
def pitviper_recipes() -> list[Path]:
    return sorted(Path(__file__).parent.glob("*.yaml"))
