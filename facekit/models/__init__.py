"""The bundled models, and the kinds and versions of their files."""

from pathlib import Path

DETECTORS = {
    name: Path(__file__).with_name(f"{name}.safetensors")
    for name in ("dense", "cascade", "rowley", "rowley-2", "rowley-3", "correlation")
}
ATTRIBUTES = Path(__file__).with_name("attributes.onnx")
ATTRIBUTES_INT8 = Path(__file__).with_name("attributes-int8.onnx")  # the same, for the CPU
AGE_HIERARCHY = Path(__file__).with_name("age.safetensors")
AAM = Path(__file__).with_name("aam.safetensors")
ACTION_UNIT_MODEL = Path(__file__).with_name("action-units.safetensors")

DETECTOR_FORMAT = {"kind": "dense-detector", "format_version": "1"}
CASCADE_FORMAT = {"kind": "cascade", "format_version": "1"}
ROWLEY_FORMAT = {"kind": "rowley", "format_version": "1"}
CORRELATION_FORMAT = {"kind": "correlation", "format_version": "1"}
AGE_FORMAT = {"kind": "age-hierarchy", "format_version": "1"}
HEAD_FORMAT = {"kind": "head", "format_version": "1"}
AAM_FORMAT = {"kind": "aam", "format_version": "1"}
ACTION_UNITS_FORMAT = {"kind": "action-units", "format_version": "1"}
ATTRIBUTES_FORMAT = {"kind": "attributes", "format_version": "1"}

# OpenFace's units, in the order of the multi-task CNN's `expression` head.
ACTION_UNITS = tuple(
    f"AU{n:02}" for n in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
)
