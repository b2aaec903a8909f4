"""Users' text as it goes into a terminal or a CSV file, where it must stay text."""

import re
from collections.abc import Sequence

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # some spreadsheets split at semicolons or tabs too


def printable(text: str) -> str:
    """With control characters escaped, so that a file's name cannot steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def no_formula(path: str) -> str:
    """Behind `./` a name is the same path, and no formula to a spreadsheet."""
    return f"./{path}" if path.lstrip(" ").startswith(FORMULA_STARTS) else path


def as_text(cell: str) -> str:
    """Behind an apostrophe, a spreadsheet takes it for no formula. A number needs none."""
    is_formula = cell.lstrip(" ").startswith(FORMULA_STARTS) and not NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def csv_text(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def csv_cells(cells: Sequence[object]) -> str:
    """Joined and quoted, without a line's end."""
    return ",".join("" if cell is None else csv_text(str(cell)) for cell in cells)
