"""Starting ONNX Runtime, on the CPU or another execution provider."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator

from pitviper import Adjustable, PitviperError


def _providers() -> dict[str, str]:
    """ONNX Runtime's names by their short ones. Azure's only calls out to a service."""
    import onnxruntime

    names = onnxruntime.get_available_providers()
    return {_short(name): name for name in names if _short(name) != "azure"}


def _short(provider: str) -> str:
    return provider.lower().removesuffix("executionprovider")


def _installed(runtime: str) -> str:
    if (short := _short(runtime)) != "cpu" and short not in _providers():
        raise ValueError(
            f"this ONNX Runtime has no runtime {runtime!r}, only {', '.join(_providers())}. Others "
            "come with builds that replace it, such as onnxruntime-gpu and onnxruntime-openvino"
        )
    return short


Runtime: TypeAlias = Adjustable[Annotated[str, AfterValidator(_installed)]]


def start(model: bytes | Path, runtime: str) -> Any:
    """A session for a graph or its file."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Whole frames run side by side.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A memory plan is kept for every size of input, and sizes may never repeat.
    options.enable_mem_pattern = False
    provider = _providers()[runtime]
    session = onnxruntime.InferenceSession(model, options, providers=[provider])
    if provider not in session.get_providers():
        raise PitviperError(f"The runtime {runtime!r} is installed, but could not start.")
    return session
