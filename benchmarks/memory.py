"""The command's resident memory over many photos, a long video and a huge picture. Linux only."""

import re
import struct
import subprocess
import time
import zlib
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np

from benchmarks.bench import COMMAND, Bench, Rows
from facekit import models
from facekit.media.images import read_rgb
from facekit.render.video_writer import video_writer

PHOTOS = 100_000
LARGE_EVERY = 50
HUGE_SIDE = 40_000


def memory(bench: Bench) -> Rows:
    """The peak so far, at shares of the run's time."""
    files = cycle(
        each for f in bench.photos() for each in [f, *[models.SAMPLE_PHOTO] * LARGE_EVERY]
    )
    photos = bench.linked("photos", islice(files, PHOTOS))
    runs: dict[str, Sequence[object]] = {
        **{
            f"{PHOTOS:,} photos to {k}": (photos, "-o", bench.scratch / f"p.{k}")
            for k in ("csv", "parquet")
        },
        "an hour of video, every task": (_hour(bench.scratch), "--tasks=all", "-o", bench.table),
        f"a PNG of {HUGE_SIDE:,} squared": (_huge(bench.scratch), "-o", bench.scratch / "h.csv"),
    }
    return [{"input": name, **_watch(arguments)} for name, arguments in runs.items()]


def _watch(arguments: Sequence[object]) -> dict[str, float]:
    call, peaks, started = [*COMMAND, "analyze", *map(str, arguments)], [], time.monotonic()
    with subprocess.Popen([*call, "--device=cpu"], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peaks += [round(int(kb) * 1024 / 1e6) for kb in re.findall(r"VmHWM:\s*(\d+)", status)]
            time.sleep(0.01)
    return {"status": process.returncode, "s": round(time.monotonic() - started, 2)} | {
        f"MB by {share:.0%}": peaks[round(share * (len(peaks) - 1))] for share in (0.1, 0.5, 0.9, 1)
    }


def _hour(folder: Path) -> Path:
    """Ten seconds at 25 frames a second, in which a face comes and goes, 360 times over."""
    scene = np.pad(read_rgb(models.SAMPLE_PHOTO)[30:270], ((0, 0), (320, 320), (0, 0)), "edge")
    with video_writer(clip := folder / "clip.mp4") as write:
        for index in range(250):
            write(scene[:, 620 * index // 250 :][:, :320].copy(), index / 25)
    with av.open(file := folder / "hour.mkv", "w") as hour:
        for lap in range(360):
            with av.open(clip) as source:
                stream = (
                    hour.streams[0] if lap else hour.add_stream_from_template(source.streams[0])
                )
                for packet in source.demux():
                    if packet.pts is not None and packet.dts is not None:
                        shift = round(10 * lap / packet.time_base)
                        packet.pts, packet.dts, packet.stream = (
                            packet.pts + shift,
                            packet.dts + shift,
                            stream,
                        )
                        hour.mux(packet)
    return file


def _huge(folder: Path) -> Path:
    """Whole and valid, with one bit a pixel."""
    header = b"IHDR" + struct.pack(">IIBBBBB", HUGE_SIDE, HUGE_SIDE, 1, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes((HUGE_SIDE // 8 + 1) * HUGE_SIDE), 1)
    chunks = (
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c))
        for c in (header, pixels, b"IEND")
    )
    (file := folder / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
    return file
