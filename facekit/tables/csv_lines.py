"""CSV as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Generator
from itertools import chain
from typing import IO

DECIMAL_COMMA = re.compile(r"^(-?\d+),(\d+(?:[eE][-+]?\d+)?)$")


def csv_lines(file: IO[bytes], name: object) -> Generator[tuple[int, list[str]], None, None]:
    """The number and cells of each line that has any; first the header. Errors give `name`."""
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    reader = csv.reader([])
    try:
        first = text.readline()
        delimiter = max(",;\t", key=first.count)
        reader = csv.reader(
            chain([first], text), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        if first.startswith("sep="):  # a hint for Excel
            next(reader)
        yield 1, [title.strip() for title in next(reader, [])]
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                if delimiter == ";":  # which is used where decimals have a comma
                    cells = [DECIMAL_COMMA.sub(r"\1.\2", cell) for cell in cells]
                yield reader.line_num, cells
    except UnicodeDecodeError as error:
        raise ValueError(f"{name}: not UTF-8 text; save it as CSV UTF-8") from error
    except csv.Error as error:
        raise ValueError(f"{name}: line {max(reader.line_num, 1)}: {error}") from error
