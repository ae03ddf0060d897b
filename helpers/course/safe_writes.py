"""Write files without destroying anyone's work."""

import os
import shutil
import tempfile
from pathlib import Path


def write_files(files: dict[Path, bytes], output_directory: Path) -> list[Path]:
    """Write all the files, or none if one would overwrite different contents.

    Parameters
    ----------
    files : dict of Path to bytes
        The contents of each file, by relative path.
    output_directory : Path
        Created if it does not exist.

    Returns
    -------
    list of Path
        The files written.
    """
    targets = {output_directory / path: contents for path, contents in files.items()}
    conflicts = [
        str(path.relative_to(output_directory))
        for path, contents in targets.items()
        if path.exists() and path.read_bytes() != contents
    ]
    if conflicts:
        raise ValueError(
            f"nothing written: {output_directory} has a different {', '.join(conflicts[:5])}, "
            "which may hold somebody's work. Move it, or pass another --out."
        )
    for path, contents in targets.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents)
    return list(targets)


def replace_file(path: Path, contents: bytes) -> None:
    """Create or replace a file atomically, keeping its permissions and any symlink to it.

    Parameters
    ----------
    path : Path
    contents : bytes
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as temporary_directory:
        draft = Path(temporary_directory, "draft")
        with draft.open("wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
