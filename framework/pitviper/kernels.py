"""Compiling hot loops. Import this from kernel modules only: it imports numba."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event

log = logging.getLogger(__name__)


Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """`numba.njit`, cached on disk and with the GIL released so that frames run side by side."""
    decorate = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
    return decorate if function is None else cast(Function, decorate(function))


@cache
def _announce() -> None:
    log.info("Compiling for this CPU. Later runs start at once.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].targetoptions.get("nogil"):
            _announce()

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
