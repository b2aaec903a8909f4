"""`detectMultiScale` on grey photos with its defaults, against OpenCV 4 on the same files."""

from collections.abc import Callable, Sequence
from functools import partial

import cv2

from benchmarks.bench import Bench, MissingError, Rows
from benchmarks.peers import Array, opencv_cascade
from benchmarks.timing import at_each_simd_level, each, race
from facekit import Analyzer, CascadeClassifier, data

PHOTOS_OF_SIZE = {(160, 120): 96, (640, 480): 24, (1920, 1080): 4}
HAAR_FILES = ("frontalface_default", "frontalface_alt2", "upperbody")  # the last is tilted
CLASSIC = ("cascade", "rowley", "rowley-and", "rowley-vote", "rowley-fast", "correlation")


def cascades(bench: Bench) -> Rows:
    _require_opencv_4()
    files = {name: f"{data.haarcascades}haarcascade_{name}.xml" for name in HAAR_FILES}
    files["LBP frontalface"] = f"{data.lbpcascades}lbpcascade_frontalface.xml"
    rows: Rows = []
    for (width, height), count in PHOTOS_OF_SIZE.items():
        photos = bench.grey_photos(width, height, count)
        for name, file in files.items():
            ours, theirs = CascadeClassifier(file).detectMultiScale, opencv_cascade(file)
            levels = at_each_simd_level(each(ours))
            times = race({"OpenCV": each(theirs), **levels}, photos, bench.rounds)
            rows.append(
                {
                    "cascade": name,
                    "size": f"{width} x {height}",
                    "same boxes": all(_boxes(ours, p) == _boxes(theirs, p) for p in photos),
                    "OpenCV ms": times["OpenCV"],
                    **{
                        f"x {n}": round(times["OpenCV"].median / times[n].median, 1) for n in levels
                    },
                }
            )
    return rows


def classic_speed(bench: Bench) -> Rows:
    """The window detectors at 640 x 480 and their defaults, against OpenCV's alt2."""
    _require_opencv_4()
    alt2 = opencv_cascade(f"{data.haarcascades}haarcascade_frontalface_alt2.xml")
    analyzer = partial(Analyzer, tasks="detect", device="cpu")
    contenders = {"OpenCV alt2": each(alt2), **{n: each(analyzer(detector=n)) for n in CLASSIC}}
    times = race(contenders, bench.grey_photos(640, 480, 48), bench.rounds)
    return [
        {"detector": name, "ms": ms, "x OpenCV": round(times["OpenCV alt2"].median / ms.median, 1)}
        for name, ms in times.items()
    ]


def _require_opencv_4() -> None:
    if not hasattr(cv2, "CascadeClassifier"):
        raise MissingError("OpenCV 4")
    try:
        _ = data.haarcascades, data.lbpcascades
    except FileNotFoundError:
        raise MissingError("OpenCV's cascade files") from None


def _boxes(detect: Callable[[Array], Array | Sequence[Array]], photo: Array) -> list[list[int]]:
    return sorted(box.tolist() for box in detect(photo))
