"""Text files that users write."""

from pathlib import Path


def read_text(file: Path) -> str:
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:  # as in UTF-16 without its mark
        raise ValueError(f"{file}: not UTF-8 text; save it as UTF-8")
    return text
