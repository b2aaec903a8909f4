"""portrait.py FILE: writes the pixels that portrait.hpp reads."""

import sys
from pathlib import Path

from PIL import Image

from facekit import models

Path(sys.argv[1]).write_bytes(Image.open(models.SAMPLE_PHOTO).resize((150, 150)).tobytes())
