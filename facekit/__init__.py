"""Photos and videos in, a table of faces out."""

import os
import sys

import lazy_loader

__version__ = "0.2.0"

# Official builds of ONNX Runtime send telemetry unless this is set before they start. Where one
# has started already, its own call stops all but the event that it sent then.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
if sys.modules.get("onnxruntime") and os.environ["ORT_DISABLE_TELEMETRY"] == "1":
    sys.modules["onnxruntime"].disable_telemetry_events()

# The names of __init__.pyi are imported on first use, so that `facekit --help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
