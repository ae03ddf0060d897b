"""Make nbval compare the outputs that JupyterLab would store."""

from typing import Any

from nbformat import NotebookNode
from nbval.plugin import IPyNbCell
from pytest import MonkeyPatch

from helpers.solutions import expand_outputs

OUTPUT_TYPES = ("stream", "display_data", "execute_result", "error")


class DisplayTracker:
    """Apply the `clear_output` and `update_display_data` messages that nbval ignores."""

    def __init__(self, item: IPyNbCell) -> None:
        self.item = item
        self.receive_message = item.parent.get_kernel_message
        self.is_clear_pending = False
        self.bundles: dict[str, list[dict[str, Any]]] = {}  # by display_id

    def get_kernel_message(self, **options: Any) -> dict[str, Any]:
        """Return the next message that nbval handles, after applying those before it."""
        while True:
            message = self.receive_message(**options)
            if not self._apply_message(message["msg_type"], message["content"]):
                return message

    def _apply_message(self, message_type: str, content: dict[str, Any]) -> bool:
        """Update the cell's outputs, and return whether the message is consumed."""
        if message_type == "clear_output":
            self.is_clear_pending = content["wait"]
            if not content["wait"]:
                self.item.test_outputs.clear()
            return True
        display_id = (content.get("transient") or {}).get("display_id")
        for bundle in self.bundles.get(display_id or "", []):
            bundle.clear()
            bundle.update(content["data"])
        if message_type == "update_display_data":
            return True
        if self.is_clear_pending and message_type in OUTPUT_TYPES:
            self.is_clear_pending = False
            self.item.test_outputs.clear()
        if display_id:
            # nbval stores a NotebookNode without copying it, so updates reach its outputs.
            content["data"] = NotebookNode(content["data"])
            self.bundles.setdefault(display_id, []).append(content["data"])
        return False


def patch_nbval_cell(item: IPyNbCell, patch: MonkeyPatch) -> None:
    """Run a cell as JupyterLab does, and compare collapsed outputs by their contents.

    Parameters
    ----------
    item : IPyNbCell
        The cell that is about to run.
    patch : MonkeyPatch
        Records the changes, so that the caller can undo them.
    """
    compare_outputs = item.compare_outputs

    def compare_expanded_outputs(actual: list[Any], expected: list[Any]) -> bool:
        return compare_outputs(expand_outputs(actual), expand_outputs(expected))

    def execute_with_history(source: str, allow_stdin: bool) -> str:
        # IPython reads the history to find the trailing semicolon that suppresses a result.
        return item.parent.kernel.kc.execute(source, allow_stdin=allow_stdin, stop_on_error=False)

    patch.setattr(item.parent.kernel, "execute_cell_input", execute_with_history)
    patch.setattr(item, "compare_outputs", compare_expanded_outputs)
    patch.setattr(item.parent, "get_kernel_message", DisplayTracker(item).get_kernel_message)
