"""Read the files of a directory or a zip, and of the zips inside it.

Entries are read into memory, one at a time. None is written to disk, whatever its path.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile, ZipInfo

MEGABYTE = 10**6
MAX_FILE_BYTES = 100 * MEGABYTE  # also the limit on the contents of a zip inside a zip
MAX_ZIP_BYTES = 2000 * MEGABYTE
MAX_ZIP_ENTRIES = 100_000
ENCRYPTED_FLAG = 0x1
UTF8_FLAG = 0x800
SYSTEM_NAMES = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Entry:
    """A file or a directory. In `path`, a zip is a directory. `error` says why it is unread."""

    path: PurePosixPath
    contents: bytes = b""
    error: str = ""
    is_directory: bool = False


def read_entries(source: Path, excluded: list[Path]) -> Iterator[Entry]:
    """Yield everything in a directory or a zip. Hidden files and directories are not read.

    Parameters
    ----------
    source : Path
        A directory, a zip or a single notebook.
    excluded : list of Path
        Files and directories to leave out: the command's own outputs.

    Yields
    ------
    Entry
        With a path relative to `source`.
    """
    if source.is_dir():
        yield from _read_directory(source, PurePosixPath(), {path.resolve() for path in excluded})
    elif not source.exists():
        raise ValueError(f"{source} does not exist")
    elif source.suffix == ".ipynb":
        yield from _read_file(source, PurePosixPath(source.name))
    else:
        try:
            yield from _read_zip(source, PurePosixPath())
        except (BadZipFile, ValueError) as error:
            raise ValueError(f"{source} is not a directory or a usable zip: {error}") from error


def is_hidden(path: PurePosixPath) -> bool:
    """Test whether a path is, or is inside, a hidden or system file such as `.ipynb_checkpoints`.

    Parameters
    ----------
    path : PurePosixPath

    Returns
    -------
    bool
    """
    return any(part in SYSTEM_NAMES or (part[0] == "." and part != "..") for part in path.parts)


def _normalize_name(name: str) -> str:
    """macOS decomposes accents, and a name on Linux may be invalid UTF-8."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def _read_directory(directory: Path, prefix: PurePosixPath, excluded: set[Path]) -> Iterator[Entry]:
    excluded = excluded | {directory.resolve()}  # a symlink to a parent would recurse forever
    for child in sorted(directory.iterdir()):
        path = prefix / _normalize_name(child.name)
        if child.resolve() in excluded:
            continue
        try:
            if is_hidden(path):
                yield Entry(path)
            elif child.is_dir():
                yield Entry(path, is_directory=True)
                yield from _read_directory(child, path, excluded)
            else:
                yield from _read_file(child, path)
        except (OSError, BadZipFile, ValueError) as error:
            yield Entry(path, error=f"unreadable: {getattr(error, 'strerror', None) or error}")


def _read_file(file: Path, path: PurePosixPath) -> Iterator[Entry]:
    if not file.is_file():
        raise ValueError("not a regular file")
    if file.suffix.lower() == ".zip":
        yield from _read_zip(file, path)
    else:
        _check_size(file.stat().st_size, MAX_FILE_BYTES)
        yield Entry(path, file.read_bytes())


def _read_zip(file: Path | BytesIO, prefix: PurePosixPath) -> Iterator[Entry]:
    is_nested = isinstance(file, BytesIO)
    with ZipFile(file) as archive:
        members = archive.infolist()
        if len(members) > MAX_ZIP_ENTRIES:
            raise ValueError(f"it has {len(members):,} entries; the limit is {MAX_ZIP_ENTRIES:,}")
        size = sum(member.file_size for member in members)
        _check_size(size, MAX_FILE_BYTES if is_nested else MAX_ZIP_BYTES)
        for member in members:
            name = _get_member_name(member)
            path = prefix / re.sub(r"^/+", "../", name)
            try:
                if is_hidden(path) or name.endswith("/"):
                    yield Entry(path, is_directory=not is_hidden(path))
                elif ".." in path.parts:
                    raise ValueError("its path is outside the zip")
                elif path.suffix.lower() == ".zip" and not is_nested:
                    yield from _read_zip(BytesIO(_read_member(archive, member)), path)
                else:
                    yield Entry(path, _read_member(archive, member))
            except Exception as error:  # encryption, and each codec, raises a different type
                yield Entry(path, error=f"unreadable: {error}")


def _get_member_name(member: ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):  # many tools write UTF-8 without setting the flag
            name = name.encode("cp437").decode()
    return _normalize_name(name).replace("\\", "/")


def _read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    _check_size(member.file_size, MAX_FILE_BYTES)
    if member.flag_bits & ENCRYPTED_FLAG:
        raise ValueError("it is encrypted")
    with archive.open(member) as file:
        return file.read(member.file_size)  # bounded, even if the declared size is false


def _check_size(byte_count: int, limit: int) -> None:
    if byte_count > limit:
        raise ValueError(
            f"it holds {byte_count / MEGABYTE:,.0f} MB; the limit is {limit // MEGABYTE:,} MB"
        )
