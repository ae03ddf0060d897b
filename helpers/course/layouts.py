"""Tell whose each file is, from the layout of a Canvas, Moodle or Gradescope download."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

import yaml

GRADESCOPE_METADATA = "submission_metadata.yml"
CANVAS_NAME = re.compile(
    r"""(?:(?P<name>.+?)_)?? (?P<late>late_)? (?P<id>\d+|anon_[a-z0-9]+)
    _ (?: \d+_(?P<file>.+) | (?:text|link)\.html )""",
    re.IGNORECASE | re.VERBOSE,
)
MOODLE_NAME = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?"
)
ROOT = PurePosixPath()


@dataclass(frozen=True, order=True)
class Student:
    """`source` is "canvas", "moodle", "gradescope" or "directory", and tells what `id` means."""

    name: str
    id: str = ""
    source: str = "directory"


@dataclass(frozen=True)
class Origin:
    """Who submitted a file, and when."""

    students: tuple[Student, ...]  # several for a group
    file_name: str  # as the student knows it
    base: PurePosixPath  # the directory that holds the whole class's submissions
    is_late: bool | None = None
    submitted_at: datetime | None = None


def find_lms_origins(
    paths: list[PurePosixPath], metadata: dict[PurePosixPath, bytes], due: datetime | None
) -> dict[PurePosixPath, Origin]:
    """Recognize the paths that belong to a download from a learning management system (LMS).

    Parameters
    ----------
    paths : list of PurePosixPath
        All files and directories.
    metadata : dict of PurePosixPath to bytes
        The contents of each `GRADESCOPE_METADATA` file.
    due : datetime or None
        The deadline, with a time zone. Only Gradescope gives a time to compare with it.

    Returns
    -------
    dict of PurePosixPath to Origin
        Paths in no such layout are left out.
    """
    roots = _find_canvas_roots(paths) | _find_moodle_roots(paths)
    for path, contents in metadata.items():
        roots |= _parse_gradescope_metadata(path, contents, due)
    origins = {}
    for path in paths:
        # The outermost match decides, as students choose the names inside it.
        root = next((p for p in [*reversed(path.parents), path] if p in roots), None)
        if root:
            origin = roots[root]
            file_name = PurePosixPath(origin.file_name, path.relative_to(root))
            origins[path] = origin.__replace__(file_name=str(file_name))
    return origins


def get_directory_origin(path: PurePosixPath, base: PurePosixPath) -> Origin:
    """Attribute a path to the student whose directory, or zip, is directly in `base`.

    Parameters
    ----------
    path, base : PurePosixPath

    Returns
    -------
    Origin
    """
    directory, *parts = path.relative_to(base).parts
    student = Student(re.sub(r"(?i)\.zip$", "", directory))
    return Origin((student,), "/".join(parts) or directory, base)


def _list_children(paths: list[PurePosixPath]) -> dict[PurePosixPath, set[str]]:
    children = defaultdict(set)
    for path in paths:
        for child in [path, *path.parents[:-1]]:
            children[child.parent].add(child.name)
    return children


def _find_canvas_roots(paths: list[PurePosixPath]) -> dict[PurePosixPath, Origin]:
    roots = {}
    children = _list_children(paths)
    for directory, names in children.items():
        matches = [match for match in map(CANVAS_NAME.fullmatch, names) if match]
        # A student's own "hw1_2027_01_final.ipynb" matches too, so two of three tests must hold.
        is_top_level = all(len(children[parent]) == 1 for parent in directory.parents)
        has_several_students = len({match["name"] or match["id"] for match in matches}) > 1
        is_majority = 2 * len(matches) > len(names)
        if is_top_level + has_several_students + is_majority < 2:
            continue
        for match in matches:
            student = Student(match["name"] or match["id"], match["id"], "canvas")
            file_name = match["file"] or match[0]
            roots[directory / match[0]] = Origin(
                (student,), file_name, directory, is_late=bool(match["late"])
            )
    return roots


def _find_moodle_roots(paths: list[PurePosixPath]) -> dict[PurePosixPath, Origin]:
    roots = {}
    for directory, names in _list_children(paths).items():
        for match in filter(None, map(MOODLE_NAME.fullmatch, names)):
            student = Student(match["name"], match["id"] or "", "moodle")
            roots[directory / match[0]] = Origin((student,), match["file"] or "", directory)
    return roots


def _parse_gradescope_metadata(
    path: PurePosixPath, contents: bytes, due: datetime | None
) -> dict[PurePosixPath, Origin]:
    # Exports may have a document end marker between two submissions.
    contents = re.sub(rb"(?m)^(\.\.\.|---)\s*$", b"", contents)
    roots = {}
    try:
        # BaseLoader builds only strings, so an ID such as 0123 is not read as octal.
        for key, record in (yaml.load(contents, yaml.BaseLoader) or {}).items():
            students = tuple(
                Student(person[":name"], person.get(":sid") or person[":email"], "gradescope")
                for person in record[":submitters"]
            )
            timestamp = re.sub(r" (?=Z|[+-])", "", record[":created_at"])
            submitted_at = datetime.fromisoformat(timestamp)
            is_late = submitted_at.astimezone() > due if due else None
            file_name = record.get(":original_filename", "")
            if students:
                roots[path.parent / key] = Origin(
                    students, file_name, path.parent, is_late, submitted_at
                )
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not Gradescope's metadata: {error!r}") from error
    return roots
