"""The first camera, with its faces marked, until Esc. A window needs `opencv-python`."""

import cv2

import facekit

ESCAPE = 27

for faces in facekit.Analyzer().video(0, pixels=True):
    if faces.error:
        raise SystemExit(faces.error)
    cv2.imshow("facekit", cv2.cvtColor(faces.draw(), cv2.COLOR_RGB2BGR))  # or faces.blur()
    if cv2.waitKey(1) == ESCAPE:
        break
