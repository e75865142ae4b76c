"""Reads a user's table as records."""

import csv
import io
from collections import Counter
from itertools import zip_longest
from pathlib import Path

import clevercsv
from bs4 import UnicodeDammit

from spikevsa import checks
from spikevsa.files import PathLike

Record = dict[str, str]


def read_table(path: PathLike) -> list[Record]:
    """One {column: cell} dictionary for each row of a delimited text file.

    Every cell is text, ``NA`` included, and an empty cell is left out. Empty rows and columns, and
    title lines of one cell above the header, are skipped.
    """
    checks.memory(40 * Path(path).stat().st_size, f"reading {path}")
    text = UnicodeDammit(Path(path).read_bytes(), user_encodings=["utf-8"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError(f"{path} is not a text file; save it as CSV")
    try:
        dialect = clevercsv.Detector().detect(text[:20_000], delimiters=list(",;\t|"))
        delimiter = getattr(dialect, "delimiter", "") or ","
        source = io.StringIO(text, newline=None)
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except (csv.Error, clevercsv.Error) as error:
        raise ValueError(f"{path} is not a readable table: {error}") from None

    rows = [(line, cells) for line, cells in rows if any(cells)]
    start = next((i for i, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
    if len(rows) < start + 2:
        raise ValueError(f"{path} needs a header with two or more names, and rows below it")
    header_line, header = rows[start]
    for name, count in Counter(filter(None, map(str.casefold, header))).items():
        if count > 1:
            raise ValueError(f"{path}, line {header_line}: {count} columns are named {name!r}")

    records = []
    for line, cells in rows[start + 1 :]:
        record = {role: cell for role, cell in zip_longest(header, cells, fillvalue="") if cell}
        if "" in record:
            raise ValueError(
                f"{path}, line {line}: {record['']!r} is in a column that has no name in the "
                f"header on line {header_line}"
            )
        records.append(record)
    return records
