"""Prints MediaPipe's milliseconds a frame, with decoding, and the share in which it finds a face.

It runs in an environment of its own.
"""

import os
import sys
import time

import av
import mediapipe


def main(task_file: str, *videos: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # it has no setting for threads
    vision = mediapipe.tasks.vision
    options = vision.FaceLandmarkerOptions(
        mediapipe.tasks.BaseOptions(model_asset_path=task_file),
        output_face_blendshapes=True,
        output_facial_transformation_matrixes=True,
    )
    landmarker = vision.FaceLandmarker.create_from_options(options)
    converter, found, start = av.video.reformatter.VideoReformatter(), [], time.perf_counter()
    for video in videos:
        with av.open(video) as container:
            for frame in container.decode(video=0):
                rgb = converter.reformat(frame, format="rgb24").to_ndarray()
                rgb = rgb if rgb.flags.c_contiguous else rgb.copy()
                result = landmarker.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, rgb))
                found.append(bool(result.face_landmarks))
    print(1000 * (time.perf_counter() - start) / len(found), sum(found) / len(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
