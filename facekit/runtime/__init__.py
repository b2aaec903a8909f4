"""What the machine offers: CPU cores, threads, CUDA and ONNX Runtime."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facekit import _core


def load_network(file: Path, gpu: int | None) -> "_core.Network":
    """On the CPU or on that GPU; never on the other one instead."""
    from facekit.runtime import sessions  # slow to import, and detection needs none of it

    return sessions.cpu_network(file) if gpu is None else sessions.cuda_network(file, gpu)
