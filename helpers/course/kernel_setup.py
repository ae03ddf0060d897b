"""Configure the kernel in which a submission runs. This module is imported in that kernel."""

import ast
import os
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Self

from IPython.core.getipython import get_ipython

# nbval reads a cell's messages only after the cell ends, and ZeroMQ drops all but 1,000.
MAX_OUTPUTS_PER_CELL = 200
BUFFERED_MESSAGES = {"display_data", "execute_result", "error"}
DISCARDED_MESSAGES = {"stream", "update_display_data", "comm_open", "comm_msg", "comm_close"}


class MissingModule:
    """A null object for a failed import, so that a call such as `sns.lineplot()` is a no-op."""

    def __getattr__(self, name: str) -> Self:
        if name.startswith("_"):  # NumPy and IPython probe for protocols
            raise AttributeError(name)
        return self

    def __call__(self, *args: object, **kwargs: object) -> Self:
        return self


def configure_kernel(continue_on_error: bool) -> None:
    """Keep a submission's output and errors from affecting its marks.

    Parameters
    ----------
    continue_on_error : bool
        Whether the rest of a cell runs after one of its top-level statements raises.
    """
    shell: Any = get_ipython()
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)  # IPython's would stop the kernel
    shell.show_usage_error = partial(_publish_error, shell.kernel)  # IPython only prints these
    _buffer_outputs(shell)
    if continue_on_error:
        shell.run_ast_nodes = partial(_run_statements, shell, shell.run_ast_nodes)


def _publish_error(kernel: Any, error: Exception) -> None:
    content = {"ename": type(error).__name__, "evalue": str(error), "traceback": []}
    kernel.session.send(kernel.iopub_socket, "error", content, parent=kernel.get_parent())


def _buffer_outputs(shell: Any) -> None:
    """Send only the last outputs of each cell, when it ends."""
    session = shell.kernel.session
    send_now = session.send
    pending: deque[tuple[str, Callable[[], object]]] = deque(maxlen=MAX_OUTPUTS_PER_CELL)

    def send_message(stream: Any, message: Any, *args: Any, **kwargs: Any) -> Any:
        message_type = message if isinstance(message, str) else message["header"]["msg_type"]
        if message_type == "clear_output":
            errors = [entry for entry in pending if entry[0] == "error"]
            pending.clear()
            pending.extend(errors)
        elif message_type in BUFFERED_MESSAGES:
            pending.append((message_type, partial(send_now, stream, message, *args, **kwargs)))
        elif message_type not in DISCARDED_MESSAGES:
            return send_now(stream, message, *args, **kwargs)
        return None

    def flush_outputs(_result: object) -> None:
        while pending:
            _, send = pending.popleft()
            send()

    session.send = send_message
    shell.events.register("post_run_cell", flush_outputs)


async def _run_statements(
    shell: Any, run_ast_nodes: Any, statements: list[ast.stmt], cell_name: str, **options: Any
) -> bool:
    """Run each top-level statement separately, and return whether any raised.

    A statement may depend on the student's machine: a package, a magic, a path or `input()`.
    """
    has_error = False
    for statement in _split_imports(statements):
        is_last = statement is statements[-1]
        interactivity = options["interactivity"] if is_last else "none"
        if await run_ast_nodes(
            [statement], cell_name, **options | {"interactivity": interactivity}
        ):
            has_error = True
            is_deliberate = isinstance(statement, ast.Raise | ast.Assert)
            if is_deliberate or not isinstance(options["result"].error_in_exec, Exception):
                break  # this includes the KeyboardInterrupt of a timeout, and SystemExit
            if isinstance(statement, ast.Import | ast.ImportFrom):
                alias = statement.names[0]
                name = alias.asname or alias.name.partition(".")[0]
                shell.user_ns.setdefault(name, MissingModule())
        _restore_inline_backend(shell)
    return has_error


def _restore_inline_backend(shell: Any) -> None:
    """A GUI backend would make every plot raise, and any other would hide the figures."""
    get_backend = getattr(sys.modules.get("matplotlib"), "get_backend", None)
    if get_backend and "inline" not in (get_backend(auto_select=False) or "inline"):
        shell.enable_matplotlib("inline")


def _split_imports(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Replace `import a, b` with `import a` and `import b`."""
    result: list[ast.stmt] = []
    for statement in statements:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            result += [statement.__replace__(names=[alias]) for alias in statement.names]
        else:
            result.append(statement)
    return result
