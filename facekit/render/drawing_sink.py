"""`--draw`: a copy of each picture and video, with its faces marked."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import simplejpeg

from facekit.atomic import NO_ROOM, replacing
from facekit.faces import Faces
from facekit.media.arrays import Pixels
from facekit.media.images import Picture
from facekit.media.video import Frame
from facekit.render.drawing import draw_faces
from facekit.render.folder import PICTURE, VIDEO, OutputFolder

JPEG_QUALITY = 90


class DrawingSink:
    def __init__(self, folder: OutputFolder) -> None:
        self._folder = folder

    def take_photo(self, picture: Picture, faces: Faces) -> str | None:
        try:
            self._save_picture(picture.at_full_size().pixels, faces)
        except (OSError, ValueError) as error:
            return _not_drawn(error)
        return None

    def take_video(self, frames: Iterator[tuple[Frame | None, Faces]]) -> Iterator[Faces]:
        from av import FFmpegError

        from facekit.render.video_writer import video_writer

        faces: Faces | None = None
        write: Callable[[Pixels, float], None] | None = None
        try:
            with ExitStack() as stack:
                for frame, faces in frames:
                    yield faces
                    if frame and frame.is_page:
                        self._save_picture(frame.pixels, faces, f".{faces.frame}")
                    elif frame:
                        file = self._folder.file_for
                        write = write or stack.enter_context(
                            video_writer(file(faces.source or "", VIDEO))
                        )
                        write(draw_faces(frame.pixels, faces), faces.time or 0)
        except (OSError, ValueError, FFmpegError) as error:
            assert faces is not None
            failure = replace(faces[:0], frame=None, time=None, error=_not_drawn(error))
            yield from (later for _, later in frames)
            yield failure

    def _save_picture(self, pixels: Pixels, faces: Faces, ending: str = "") -> None:
        drawn = draw_faces(pixels, faces)
        colours = "RGB" if drawn.shape[2] == 3 else "RGBX"
        content = simplejpeg.encode_jpeg(drawn, JPEG_QUALITY, colours, "420", fastdct=False)
        file = self._folder.file_for(faces.source or "", PICTURE, ending)
        with replacing(file, sole_writer=True) as partial:
            partial.write_bytes(content)


def _not_drawn(error: Exception) -> str:
    """It costs that one drawing, unless the disk is full."""
    if getattr(error, "errno", None) in NO_ROOM:
        raise error
    return f"not drawn: {getattr(error, 'strerror', None) or error}"
