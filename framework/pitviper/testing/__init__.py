"""The conformance suite: what the core expects of every plugin.

@parametrize_with_checks([MyFeature(), MyFeature(bins=3)])
def test_conforms(check):
    check()
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pitviper.pipeline import Pipeline
from pitviper.plugin import Plugin
from pitviper.testing.suite import Check, ConformanceError
from pitviper.testing.suites import SUITES

__all__ = ["ConformanceError", "check_plugin", "checks_for", "parametrize_with_checks"]


def checks_for(plugin: Plugin, detectors: Mapping[str, Pipeline] | None = None) -> list[Check]:
    """Each check as a function. The plugin gives the parameters, and is itself left untouched.

    A fuser that needs particular `detectors` is checked with those.
    """
    return SUITES[plugin.kind](plugin, detectors).checks()


def check_plugin(plugin: Plugin, detectors: Mapping[str, Pipeline] | None = None) -> None:
    """Run every check, and raise one ConformanceError that lists all that fail."""
    failures = []
    for check in checks_for(plugin, detectors):
        try:
            check()
        except ConformanceError as error:
            failures.append(error)
    if failures:
        raise ConformanceError("\n".join(map(str, failures))) from failures[0]


def parametrize_with_checks(plugins: Iterable[Plugin]) -> Callable[..., Any]:
    """A pytest decorator that gives a test each check in turn, as its argument `check`."""
    import pytest

    checks = [check for plugin in plugins for check in checks_for(plugin)]
    return pytest.mark.parametrize("check", checks, ids=str)
