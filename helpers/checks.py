"""Tell a student whether an answer is right, without showing the right answer.

A handout holds only a hash of each answer. Nearby numbers have unrelated hashes, so `check`
hashes every quantization step within the tolerance of the student's number and looks for a match.
"""

import json
import sys
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from hashlib import sha256

import numpy as np
from IPython.display import publish_display_data
from numpy.typing import ArrayLike

# Handouts store the hashes: changing this or `_hash_element` would break every one given out.
STEPS_PER_TOLERANCE = 10
RIGHT = "right"


def check(
    name: str,
    expected: ArrayLike,
    *,
    within: float,
    points: float = 1,
    hint: str = "",
    mistakes: Mapping[str, ArrayLike] | None = None,
    encoded_hints: str = "",
) -> None:
    """Display whether the notebook's variable `name` equals `expected`, within a tolerance.

    Parameters
    ----------
    name : str
        Name of the variable that holds the answer.
    expected : array_like or str
        A number or a list in a master, and its `hash_answer` in a handout.
    within : float
        Absolute tolerance of each element.
    points : float
        Value of the cell that holds this call. Only grading reads it.
    hint : str
        Shown for a wrong answer that matches none of `mistakes`.
    mistakes : mapping of str to array_like, optional
        Maps the text of a hint to the likely wrong value that it explains.
    encoded_hints : str
        In a handout, the `encode_hints` of `hint` and `mistakes`.
    """
    answer = getattr(sys.modules["__main__"], name, None)
    hashes = expected if isinstance(expected, str) else hash_answer(name, expected, within)
    encoded_hints = encoded_hints or encode_hints(name, within, hint, mistakes or {})
    verdict = get_verdict(name, answer, hashes, within, encoded_hints)
    # Displayed, not printed: grading discards a notebook's stdout.
    publish_display_data({"text/plain": f"{name}: {verdict}"})


def get_verdict(
    name: str, answer: object, hashes: str, within: float, encoded_hints: str = ""
) -> str:
    """Compare an answer with the hashes of the expected value.

    Parameters
    ----------
    name : str
        Name of the variable.
    answer : object
        The student's value.
    hashes : str
        Result of `hash_answer`.
    within : float
        Absolute tolerance of each element.
    encoded_hints : str
        Result of `encode_hints`.

    Returns
    -------
    str
        The verdict on the first line, then a line for the wrong elements and one for a hint.

    Examples
    --------
    >>> hashes = hash_answer("slope", 0.25, within=0.01)
    >>> [get_verdict("slope", answer, hashes, within=0.01) for answer in (0.243, 0.27, ...)]
    ['right', 'not right', 'not answered yet']
    """
    elements = answer if isinstance(answer, list | tuple) else [answer]
    if answer is None or any(element is ... for element in elements):
        return "not answered yet"
    expected_count = len(hashes.split())
    expected_shape = "one number" if expected_count == 1 else f"{expected_count} numbers"
    try:
        steps = _quantize(answer, within)
    except TypeError, ValueError, OverflowError:
        return f"not right (it should be {expected_shape}, and finite)"
    if len(steps) == expected_count:
        wrong_indices = _find_wrong_indices(name, steps, hashes)
        if not wrong_indices:
            return RIGHT
        lines = ["not right"]
        if expected_count > 1:
            lines.append(_describe_wrong_elements(wrong_indices, expected_count))
    else:
        lines = [f"not right (it should be {expected_shape}, not {len(steps)})"]
    hint = _select_hint(name, steps, encoded_hints)
    return "\n  ".join([*lines, f"Hint: {hint}"] if hint else lines)


def hash_answer(name: str, expected: ArrayLike, within: float) -> str:
    """Hash each element of an expected value.

    Parameters
    ----------
    name : str
        Name of the variable, which salts the hashes.
    expected : array_like
        A number or a list of numbers.
    within : float
        Absolute tolerance, which sets the quantization step.

    Returns
    -------
    str
        One hash per element, separated by spaces.
    """
    steps = _quantize(expected, within)
    return " ".join(_hash_element(name, index, step) for index, step in enumerate(steps))


def encode_hints(name: str, within: float, hint: str, mistakes: Mapping[str, ArrayLike]) -> str:
    """Encode hints so that a student does not read them by accident. The values are hashed.

    Parameters
    ----------
    name, within, hint, mistakes
        As for `check`.

    Returns
    -------
    str
        Base64 of zlib-compressed JSON, or "" if there are no hints.
    """
    if not hint and not mistakes:
        return ""
    hashed = {text: hash_answer(name, value, within) for text, value in mistakes.items()}
    return b64encode(zlib.compress(json.dumps([hint, hashed]).encode())).decode()


def _select_hint(name: str, steps: list[int], encoded_hints: str) -> str:
    if not encoded_hints:
        return ""
    default_hint, mistakes = json.loads(zlib.decompress(b64decode(encoded_hints)))
    for text, hashes in mistakes.items():
        if len(hashes.split()) == len(steps) and not _find_wrong_indices(name, steps, hashes):
            return str(text)
    return str(default_hint)


def _describe_wrong_elements(indices: list[int], element_count: int) -> str:
    *others, last = (str(index + 1) for index in indices)
    if others:
        return f"Elements {', '.join(others)} and {last} of {element_count} are wrong."
    return f"Element {last} of {element_count} is wrong."


def _find_wrong_indices(name: str, steps: list[int], hashes: str) -> list[int]:
    offsets = range(-STEPS_PER_TOLERANCE, STEPS_PER_TOLERANCE + 1)
    return [
        index
        for index, (step, expected_hash) in enumerate(zip(steps, hashes.split(), strict=True))
        if all(_hash_element(name, index, step + offset) != expected_hash for offset in offsets)
    ]


def _quantize(numbers: object, within: float) -> list[int]:
    values = np.asarray(numbers, dtype=float).ravel().tolist()
    return [round(value / within * STEPS_PER_TOLERANCE) for value in values]


def _hash_element(name: str, index: int, step: int) -> str:
    return sha256(f"{name} {index} {step}".encode()).hexdigest()[:12]
