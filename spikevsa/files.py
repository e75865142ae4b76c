"""Reading text, and writing files without ever leaving half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]
# Unicode, and what Windows saves in Western, Japanese, Chinese and Korean locales. Other one-byte
# code pages are left out: with them, a short Western file with one accent is often misread.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252", "cp932", "gb18030", "cp949"]


def check_folder(path: PathLike) -> None:
    """Refuse a path at which no file can be written."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is not an ordinary file")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of ``path``, and its permissions, only once it is complete."""
    target = Path(path).resolve()
    check_folder(path)
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: PathLike, refusal: str) -> Iterator[None]:
    """Keep other writers who also ask for this lock away from ``path``, or raise ``refusal``."""
    from filelock import FileLock, Timeout  # Slow to import.

    check_folder(path)
    target = Path(path).resolve()
    marker = target.with_name(f".{target.name}.lock")
    try:
        held = FileLock(marker).acquire(timeout=0)
    except Timeout:
        raise ValueError(refusal) from None
    with held:
        try:
            yield
        finally:
            # Removed while it is held: filelock will not lock a file that was removed meanwhile.
            with suppress(OSError):  # Windows refuses; there, filelock removes it on release.
                marker.unlink()


def decode(content: bytes, source: PathLike, encoding: str | None = None) -> tuple[str, str]:
    """The text in a file's bytes, and its encoding, which is detected unless it is given."""
    import chardet  # Slow to import.

    if encoding is None:
        found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
        if (encoding := found["encoding"]) is None:
            raise ValueError(f"{source} is not a text file")
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding.lower()
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{source} cannot be read as {encoding}: {error}") from None
