"""Folders of OpenCV's cascades on this machine, as `cv2.data` has them.

`haarcascades` and `lbpcascades` end in a separator, so a file's name can be added to them.
facekit ships none of OpenCV's files, and neither does OpenCV 5's main wheel.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

haarcascades: str
lbpcascades: str


def __getattr__(name: str) -> str:
    if name not in ("haarcascades", "lbpcascades"):
        raise AttributeError(f"module 'facekit.data' has no attribute {name!r}")
    wheel = find_spec("cv2")
    folders = [Path(wheel.origin).with_name("data")] if wheel and wheel.origin else []
    for prefix in (sys.prefix, "/usr", "/usr/local", "/opt/homebrew"):
        folders.append(Path(prefix, "share", "opencv4", name))
    for folder in folders:
        if any(folder.glob(f"{name.removesuffix('s')}_*.xml")):
            return f"{folder}{os.sep}"
    raise FileNotFoundError(
        f"OpenCV's {name} are not installed. Debian's opencv-data has them, and the Haar ones come "
        "with `pip install 'opencv-python-headless<5'`; or give the path of your own copy"
    )
