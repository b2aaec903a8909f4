"""Finds faces with the GIL released, so that Python's threads run side by side."""

from libc.stdint cimport uint8_t
from libc.string cimport memset

from facekit.c_api cimport *


cdef require(facekit_status status):
    if status != FACEKIT_OK:
        raise RuntimeError(facekit_last_error().decode(errors="replace"))


cdef class Finder:
    cdef facekit_analyzer* analyzer

    def __cinit__(self, detector="dense"):
        cdef facekit_options options
        cdef bytes name = detector.encode()
        memset(&options, 0, sizeof(options))
        options.models, options.detector = FACEKIT_MODELS_DIR, name
        require(facekit_analyzer_create(&options, &self.analyzer))

    def __dealloc__(self):
        facekit_analyzer_free(self.analyzer)

    def boxes(self, const uint8_t[:, :, ::1] rgb not None):
        """x, y, w and h of each face in (height, width, 3) bytes."""
        if rgb.shape[2] != 3:
            raise ValueError("expected three channels")
        cdef facekit_image image = facekit_image(
            &rgb[0, 0, 0], rgb.shape[1], rgb.shape[0], rgb.strides[0], FACEKIT_RGB
        )
        cdef facekit_faces* found
        cdef facekit_status status
        with nogil:
            status = facekit_analyze(self.analyzer, &image, &found)
        require(status)
        try:
            return [(face.x, face.y, face.w, face.h) for face in found.faces[: found.count]]
        finally:
            facekit_faces_free(found)
