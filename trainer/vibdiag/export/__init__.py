"""Export to ONNX: the one second statement of the runtime's arithmetic."""

import os

import onnx

from vibdiag.export.assembly import build, takes_window
from vibdiag.export.checking import check
from vibdiag.files import atomic_write, check_replaceable
from vibdiag_edge.model import Model

__all__ = ["export_onnx", "takes_window"]


def export_onnx(model: Model, path: str | os.PathLike[str]) -> int:
    """Write the graph, if onnxruntime agrees with the runtime on it, and give its size in bytes."""
    exported = build(model)
    content = exported.SerializeToString()
    check_replaceable(path, content[: content.index(b"vibdiag") + len(b"vibdiag")])
    onnx.checker.check_model(exported, full_check=True)
    check(model, content)
    with atomic_write(path) as stream:
        stream.write(content)
    return len(content)
