"""The bundled models, and the kinds and versions of their files."""

from pathlib import Path

DETECTORS = {
    name: Path(__file__).with_name(f"{name}.safetensors")
    for name in ("dense", "cascade", "rowley", "rowley-2", "rowley-3", "correlation")
}
ATTRIBUTES = Path(__file__).with_name("attributes.onnx")

DETECTOR_FORMAT = {"kind": "dense-detector", "format_version": "1"}
CASCADE_FORMAT = {"kind": "cascade", "format_version": "1"}
ROWLEY_FORMAT = {"kind": "rowley", "format_version": "1"}
CORRELATION_FORMAT = {"kind": "correlation", "format_version": "1"}
ATTRIBUTES_FORMAT = {"kind": "attributes", "format_version": "1"}
