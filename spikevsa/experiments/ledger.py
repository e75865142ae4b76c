"""A sweep's results file: a CSV with one line for each trial, which stays whole whatever happens.

A row is appended in one write. The file is rewritten, atomically, only when it needs a new column.
"""

import csv
import io
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from spikevsa.files import PathLike, replacing

Row = dict[str, Any]
_FIRST = ["trial", "task"]


class Ledger:
    """The rows in a file, and a way to add to them."""

    def __init__(self, path: PathLike) -> None:
        self.path, self.columns = Path(path), list(_FIRST)
        self.rows: list[Row] = []
        self._length = 0  # Of the whole lines, in bytes.
        if self.path.exists() and (content := self.path.read_bytes()):
            self._read(content)

    def _read(self, content: bytes) -> None:
        self._length = content.rfind(b"\n") + 1  # A line without its end was cut off in writing.
        try:
            text = io.StringIO(content[: self._length].decode("utf-8-sig"), newline="")
            lines = [cells for cells in csv.reader(text, strict=True) if any(cells)]
        except (UnicodeDecodeError, csv.Error):
            lines = []
        if not lines or lines[0][:2] != _FIRST:
            raise ValueError(
                f"{self.path} is not a sweep's results as they were written, so it is left alone; "
                "name another file"
            )
        self.columns = list(map(_value, lines[0]))
        for number, cells in enumerate(lines[1:], 1):
            if len(cells) != len(self.columns):
                raise ValueError(f"{self.path}: row {number} does not fit the header")
            self.rows.append(dict(zip(self.columns, map(_value, cells), strict=True)))

    def add(self, row: Mapping[str, Any]) -> None:
        """Write a row. If that fails, the file keeps all the others."""
        if not self._length or row.keys() - self.columns:
            self.replace([*self.rows, dict(row)])
            return
        line = _lines([map(row.get, self.columns)])
        with self.path.open("r+b", buffering=0) as file:
            try:
                file.seek(self._length)
                if file.write(line) != len(line):
                    raise OSError(f"there is no room left for {self.path}")
                self._length += len(line)
                self.rows.append(dict(row))
            finally:
                os.ftruncate(file.fileno(), self._length)

    def replace(self, rows: list[Row]) -> None:
        """Make these the file's rows."""
        columns = list(dict.fromkeys([*self.columns, *(name for row in rows for name in row)]))
        content = _lines([columns, *(map(row.get, columns) for row in rows)])
        with replacing(self.path) as file:
            file.write(content)
        self.columns, self.rows, self._length = columns, rows, len(content)


def _lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: Any) -> str:
    """Text that a spreadsheet would run, or a reader misread, goes behind ' with JSON's escapes."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    if value.isprintable() and value.lstrip()[:1] not in "=+-@" and _value(value) == value:
        return value
    return "'" + json.dumps(value)[1:-1]


def _value(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        if cell.startswith("'"):
            return json.loads(f'"{cell[1:]}"')
        if isinstance(number := json.loads(cell), int | float):
            return number
    return cell or None
