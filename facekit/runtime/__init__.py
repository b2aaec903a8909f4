"""What the machine offers: CPU cores, CUDA and ONNX Runtime."""

import os

# Official builds of ONNX Runtime send telemetry unless this is set before they start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
