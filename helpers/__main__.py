"""The command line. Imports are lazy, so that `--help` responds immediately."""

import io
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from helpers.course import notebooks
from helpers.course.homework_commands import register_homework_commands
lazy from helpers.course.figures import parse_options, write_figures
lazy from helpers.course.pdf import write_pdf
lazy from helpers.course.refresh import list_stale_sentences, refresh_notebook
lazy from helpers.course.slides import write_slides


def run_figures(args: Namespace) -> None:
    """Run the lectures and write each figure to a file."""
    lectures = notebooks.select_notebooks(notebooks.find_lectures(), args.lectures)
    options = parse_options(",".join(args.format or ["png,pdf"]), args.size, args.dpi, args.style)
    count = sum(len(write_figures(lecture, args.out, options)) for lecture in lectures)
    print(f"wrote {count} figures to {args.out}, as {', '.join(options.formats)}")


def run_refresh(args: Namespace) -> None:
    """Run notebooks, store their new outputs, and list the sentences that are now stale."""
    reports = []
    try:
        for path in _select_refresh_targets(args.notebooks, args.masters):
            print(f"{path.name}: {'updated' if refresh_notebook(path) else 'unchanged'}")
            reports += list_stale_sentences(path)
    finally:
        if reports:
            print("", "\n\n".join(reports), sep="\n")
            print(f"\nCells to revise: {len(reports)}. Edit the text, then run refresh again.")


def _select_refresh_targets(names: list[str], masters_directory: Path | None) -> list[Path]:
    if masters_directory:
        return notebooks.select_notebooks(notebooks.find_notebooks(masters_directory), names)
    candidates = notebooks.find_lectures() + notebooks.find_homework()
    targets = []
    for name in names:
        path = Path(name).resolve()
        if path.is_dir():
            targets += notebooks.find_notebooks(path)
        elif path.is_file() and path.suffix == ".ipynb":
            targets.append(path)
        else:
            targets += notebooks.select_notebooks(candidates, [name])
    return list(dict.fromkeys(targets)) or candidates


def run_slides(args: Namespace) -> None:
    """Write a reveal.js deck of each lecture, from its stored outputs."""
    for lecture in notebooks.select_notebooks(notebooks.find_lectures(), args.lectures):
        print(f"wrote {write_slides(lecture, args.out)}")


def run_pdf(args: Namespace) -> None:
    """Write the lectures as printable notes, from their stored outputs."""
    write_pdf(notebooks.select_notebooks(notebooks.find_lectures(), args.lectures), args.out)
    print(f"wrote {args.out}")


def build_parser() -> ArgumentParser:
    """Return the parser. Each command sets `run`, a function of the parsed arguments."""
    parser = ArgumentParser(prog="python -m helpers", description="Commands for instructors.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, run: Callable[[Namespace], None]) -> Callable[..., object]:
        subparser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        subparser.set_defaults(run=run)
        return subparser.add_argument

    lectures = {"nargs": "*", "metavar": "LECTURE", "help": "a number such as 02 (default: all)"}
    out = {"type": Path, "metavar": "DIR", "help": "the output directory (default: %(default)s)"}

    add_argument = add_command("figures", run_figures)
    add_argument("lectures", **lectures)
    add_argument("--out", default="figures", **out)
    add_argument("--format", action="append", help="any of png,pdf,svg (default: png,pdf)")
    add_argument("--size", metavar="WxH", help="in inches, such as 8x4.5 (default: as drawn)")
    add_argument("--dpi", type=int, default=300, help="for PNG (default: %(default)s)")
    add_argument("--style", help="dark, or the name or file of a Matplotlib style")

    add_argument = add_command("refresh", run_refresh)
    add_argument(
        "notebooks",
        nargs="*",
        metavar="NOTEBOOK",
        help="a lecture's number, a homework's name, or a path (default: all of the course's)",
    )
    add_argument("--masters", type=Path, metavar="DIR", help="refresh the masters in DIR instead")

    add_argument = add_command("slides", run_slides)
    add_argument("lectures", **lectures)
    add_argument("--out", default="build/slides", **out)

    add_argument = add_command("pdf", run_pdf)
    add_argument("lectures", **lectures)
    add_argument("--out", type=Path, default="build/notes.pdf", help="(default: %(default)s)")

    register_homework_commands(commands.add_parser)
    return parser


def main(argv: list[str] | None = None) -> None:
    """Run the command in `argv`, and exit with a one-line message on invalid input."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may be cp1252; stderr does this
        sys.stdout.reconfigure(errors="backslashreplace")
    args = build_parser().parse_args(argv)
    try:
        args.run(args)
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f'error: {error}. Install it with: pip install --editable ".[site]"')
    except KeyboardInterrupt:
        sys.exit("interrupted")


if __name__ == "__main__":
    main()
