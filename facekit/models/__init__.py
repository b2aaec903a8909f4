"""The bundled models, and the kinds and versions of their files."""

from pathlib import Path

DETECTORS = {"dense": Path(__file__).with_name("dense.safetensors")}
ATTRIBUTES = Path(__file__).with_name("attributes.onnx")

DETECTOR_FORMAT = {"kind": "dense-detector", "format_version": "1"}
CASCADE_FORMAT = {"kind": "cascade", "format_version": "1"}
ATTRIBUTES_FORMAT = {"kind": "attributes", "format_version": "1"}
