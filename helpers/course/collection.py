"""Sort the submitted files by student and homework."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from helpers.course.archives import Entry, is_hidden, read_entries
from helpers.course.layouts import (
    GRADESCOPE_METADATA,
    ROOT,
    Origin,
    Student,
    find_lms_origins,
    get_directory_origin,
)
from helpers.course.masters import Master, find_masters, read_master
from helpers.course.submissions import (
    Submission,
    identify_homework,
    is_blank_handout,
    parse_submission,
)


@dataclass
class SubmittedFile:
    """A file or directory, what it holds, and whose it is."""

    path: PurePosixPath
    is_directory: bool
    error: str = ""
    submission: Submission | None = None
    homework_names: list[str] = field(default_factory=list)
    is_blank: bool = False
    origin: Origin = Origin((), "", ROOT)
    is_loose: bool = False  # beside the students' directories, so named after itself


@dataclass(frozen=True)
class Assignment:
    """One student's files for one homework."""

    student: Student
    master: Master
    candidates: list[SubmittedFile]  # notebooks that hold this homework
    other_files: list[SubmittedFile]  # unreadable, or of no homework, or submitted in its place
    is_unexpected: bool  # in an LMS download of another homework


@dataclass(frozen=True)
class Collection:
    """The assignments to grade, and a line for each file that none of them mentions."""

    assignments: list[Assignment]
    skipped: list[str]


def collect_submissions(
    source: Path,
    masters: list[Master],
    due: datetime | None = None,
    excluded: list[Path] | None = None,
) -> Collection:
    """Read a class's files, and decide whose each is and which homework it holds.

    Parameters
    ----------
    source : Path
        A directory or a zip.
    masters : list of Master
        The homework to grade.
    due : datetime, optional
        The deadline, with a time zone.
    excluded : list of Path, optional
        Files and directories in `source` to leave out.

    Returns
    -------
    Collection
        It has no assignment for a homework that nobody submitted.
    """
    known_masters = masters + _read_other_masters(masters)
    files = []
    metadata = {}
    hidden_paths = []
    for entry in tqdm(read_entries(source, excluded or []), "reading", unit="file", delay=2):
        if is_hidden(entry.path):
            hidden_paths.append(str(entry.path))
        elif entry.path.name == GRADESCOPE_METADATA:
            metadata[entry.path] = entry.contents
        else:
            files.append(_inspect_entry(entry, known_masters))
    lms_origins = find_lms_origins([file.path for file in files], metadata, due)
    _assign_origins(files, lms_origins, is_zip=source.is_file())
    assignments = _build_assignments(files, masters)
    skipped = _describe_skipped_files(files, assignments)
    if hidden_paths:
        examples = ", ".join(hidden_paths[:3])
        skipped.append(f"{len(hidden_paths)} hidden or system files, such as {examples}")
    if not any(assignment.candidates for assignment in assignments):
        names = ", ".join(master.name for master in masters)
        raise ValueError("\n  ".join([f"{source} has no notebook of {names}", *skipped[:10]]))
    return Collection(assignments, skipped)


def _read_other_masters(masters: list[Master]) -> list[Master]:
    """Read the masters that are not being graded, so that their submissions are recognized."""
    others = []
    for path in find_masters(masters[0].path.parent):
        if all(path != master.path for master in masters):
            with suppress(ValueError):  # it may be a draft
                others.append(read_master(path))
    return others


def _inspect_entry(entry: Entry, masters: list[Master]) -> SubmittedFile:
    file = SubmittedFile(entry.path, entry.is_directory, entry.error)
    if entry.is_directory or entry.error:
        return file
    try:
        file.submission = parse_submission(entry.contents)
    except ValueError as error:
        file.error = str(error) if entry.path.suffix.lower() == ".ipynb" else ""
    matches = identify_homework(file.submission, entry.path, masters)
    file.homework_names = [master.name for master in matches]
    if file.submission and matches:
        file.is_blank = all(is_blank_handout(file.submission, master) for master in matches)
    elif file.submission:
        file.error = "a notebook, but of no known homework"
    return file


def _assign_origins(
    files: list[SubmittedFile], lms_origins: dict[PurePosixPath, Origin], is_zip: bool
) -> None:
    bases = {origin.base for origin in lms_origins.values()} or {_find_base(files, is_zip)}
    for file in files:
        base = next((parent for parent in file.path.parents if parent in bases), ROOT)
        if file.path in lms_origins:
            file.origin = lms_origins[file.path]
        elif ".." in file.path.parts or any(other.is_relative_to(file.path) for other in bases):
            continue
        elif file.is_directory or file.path.parent != base or file.path.suffix == ".zip":
            file.origin = get_directory_origin(file.path, base)
        elif file.submission and file.homework_names and not file.is_blank:
            file.origin = Origin((Student(file.path.stem),), file.path.name, base)
            file.is_loose = True


def _find_base(
    files: list[SubmittedFile], is_zip: bool, base: PurePosixPath = ROOT
) -> PurePosixPath:
    """Descend through directories that only wrap the students' directories."""
    inside = [file for file in files if base in file.path.parents]
    notebooks = [file for file in inside if file.homework_names]
    top_names = {file.path.relative_to(base).parts[0] for file in notebooks}
    if len(top_names) != 1:
        return base
    child = base / top_names.pop()
    if any(
        file.is_directory and file.path.parent == base and file.path != child for file in inside
    ):
        return base  # the other students submitted no notebook
    pairs = {
        (name, file.path.relative_to(child).parts[0])
        for file in notebooks
        if child in file.path.parent.parents
        for name in file.homework_names
    }
    # A lone student may have subdirectories too, but hardly two with the same homework.
    has_several_students = len(pairs) > len({name for name, _ in pairs})
    is_zipped_directory = is_zip and base == ROOT and bool(pairs)
    if has_several_students or is_zipped_directory:
        return _find_base(files, is_zip, child)
    return base


def _find_expected_homework(files: list[SubmittedFile]) -> set[str]:
    """Return the homework that the files of one directory or download were submitted for."""
    notebooks = [file for file in files if file.submission and file.homework_names]
    notebooks = [file for file in notebooks if not file.is_blank] or notebooks
    pairs = {(name, file.origin.students) for file in notebooks for name in file.homework_names}
    counts = Counter(name for name, _ in pairs)
    if files[0].origin.students[0].source == "directory":
        return set(counts)
    # A download is of one assignment, so a few students uploaded the wrong file.
    return {name for name, count in counts.items() if 2 * count > max(counts.values())}


def _build_assignments(files: list[SubmittedFile], masters: list[Master]) -> list[Assignment]:
    files_by_student = defaultdict(list)
    files_by_download = defaultdict(list)
    for file in files:
        for student in file.origin.students:
            files_by_student[student].append(file)
            files_by_download[file.origin.base, student.source].append(file)
    expected = {key: _find_expected_homework(group) for key, group in files_by_download.items()}
    assignments = []
    for student, own_files in sorted(files_by_student.items()):
        for master in masters:
            expected_files = [
                file
                for file in own_files
                if master.name in expected[file.origin.base, student.source] and not file.is_loose
            ]
            candidates = [
                file for file in own_files if file.submission and master.name in file.homework_names
            ]
            if expected_files or any(not file.is_blank for file in candidates):
                other_files = [
                    file for file in expected_files if _is_other_file(file, master, candidates)
                ]
                is_unexpected = not expected_files and student.source != "directory"
                assignments.append(
                    Assignment(student, master, candidates, other_files, is_unexpected)
                )
    return assignments


def _is_other_file(file: SubmittedFile, master: Master, candidates: list[SubmittedFile]) -> bool:
    """Test whether a file that is not graded as this homework belongs in its note."""
    if not file.homework_names:
        return not file.is_directory
    if master.name in file.homework_names:
        return bool(file.error)
    is_in_download = file.origin.students[0].source != "directory"
    return not candidates and (is_in_download or master.name in file.path.name)


def _describe_skipped_files(files: list[SubmittedFile], assignments: list[Assignment]) -> list[str]:
    mentioned = {id(file) for item in assignments for file in item.candidates + item.other_files}
    lines = []
    for file in files:
        if id(file) in mentioned or file.is_directory:
            continue
        homework = ", ".join(file.homework_names)
        if file.is_blank:
            reason = f"a blank handout of {homework}"
        elif homework:
            reason = f"{homework}, which is not being graded"
        else:
            reason = "not a notebook"
        prefix = "" if file.origin.students else "unassigned, "
        lines.append(f"{file.path}: {prefix}{file.error or reason}")
    return lines
