"""Extract a student's answers to the questions that a master answers in words."""

from dataclasses import dataclass, field
from difflib import get_close_matches

from helpers.course.handouts import CODE_PLACEHOLDER, TEXT_PLACEHOLDER
from helpers.course.masters import Master, get_role
from helpers.course.submissions import Submission, SubmittedCell

OTHER_TEXT = "Text elsewhere in the notebook"


@dataclass
class WrittenAnswer:
    """A question, the master's answer, and the student's. `images` are data URIs."""

    question: str
    model_answer: str = ""
    text: str = ""
    images: list[str] = field(default_factory=list)


def extract_written_answers(submission: Submission, master: Master) -> list[WrittenAnswer]:
    """Assign each text that the student wrote to the question above it.

    Editors drop tags and students replace cells, so a question is located by its text.

    Parameters
    ----------
    submission : Submission
    master : Master

    Returns
    -------
    list of WrittenAnswer
        One per question, and a last one, `OTHER_TEXT`, for text that follows no question.
    """
    answers, answer_by_prompt = _list_questions(master)
    other_text = WrittenAnswer(OTHER_TEXT)
    tagged_cells = [c for c in submission.cells if c.is_tagged_solution and not c.is_code]
    are_tags_intact = len(tagged_cells) == len(answers)
    answer_by_cell = dict(zip(map(id, tagged_cells), answers, strict=False))
    master_sources = {cell.source.strip() for cell in master.cells if get_role(cell) == "public"}
    current = other_text
    for cell in submission.cells:
        text = cell.source.strip()
        images = cell.attached_images
        if cell.is_code:
            text = "" if text in master_sources else _get_comment_text(cell)
        elif are_tags_intact and id(cell) in answer_by_cell:
            current = answer_by_cell[id(cell)]
        else:
            prompt = _match_prompt(text, list(answer_by_prompt))
            if prompt:
                current = answer_by_prompt.pop(prompt) or other_text
                text = _remove_prompt(text, prompt, is_question=current is not other_text)
                images = []
        text = text.replace(TEXT_PLACEHOLDER, "").strip()
        current.text = f"{current.text}\n\n{text}".strip()
        current.images += images
    return [*answers, other_text]


def _list_questions(master: Master) -> tuple[list[WrittenAnswer], dict[str, WrittenAnswer | None]]:
    """Return an empty answer per question, and the first that follows each public text cell."""
    answers = []
    answer_by_prompt: dict[str, WrittenAnswer | None] = {}
    prompt = ""
    for cell in master.cells:
        if cell.cell_type == "code":
            continue
        if get_role(cell) == "public":
            prompt = cell.source.strip()
            answer_by_prompt.setdefault(prompt, None)
        else:
            answers.append(WrittenAnswer(prompt, cell.source))
            answer_by_prompt[prompt] = answer_by_prompt.get(prompt) or answers[-1]
    return answers, answer_by_prompt


def _match_prompt(text: str, prompts: list[str]) -> str:
    """Find the prompt that a cell starts with, or is an edited copy of."""
    matches = [prompt for prompt in prompts if prompt and text.startswith(prompt)]
    if matches:
        return max(matches, key=len)
    similar = get_close_matches(text.split(), [prompt.split() for prompt in prompts], 1, 0.75)
    return next((prompt for prompt in prompts if prompt.split() in similar), "")


def _remove_prompt(text: str, prompt: str, is_question: bool) -> str:
    if text.startswith(prompt):
        return text.removeprefix(prompt)
    # An edited question may hold the answer. Other edited text is from an earlier handout.
    return text if is_question else ""


def _get_comment_text(cell: SubmittedCell) -> str:
    """Return a code cell that holds only comments, which is an answer in the wrong cell type."""
    lines = cell.source.replace(CODE_PLACEHOLDER, "").strip().splitlines()
    return "\n".join(lines) if all(line.lstrip()[:1] in ("#", "") for line in lines) else ""
