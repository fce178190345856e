"""Compiling hot loops. Import this from kernel modules only: it imports numba."""

import logging
from collections.abc import Callable
from contextlib import suppress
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

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if not numba.config.DISABLE_JIT:
            with suppress(RuntimeError):  # neither the install nor the home folder is writable
                dispatcher.enable_caching()
        return cast(Function, dispatcher)

    return decorate if function is None else decorate(function)


@cache
def _announce(kept: bool) -> None:
    later = "Later runs start at once."
    instead = "To keep the result for later runs, set NUMBA_CACHE_DIR to a writable folder."
    log.info(f"Compiling for this CPU. {later if kept else instead}")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        if dispatcher.targetoptions.get("nogil"):
            _announce(dispatcher.stats.cache_path is not None)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
