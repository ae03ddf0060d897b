"""Kill every process that a submission started, even one that detached itself."""

import ctypes
import sys
from contextlib import suppress

import psutil

MARKER_VARIABLE = "HELPERS_GRADING_DIRECTORY"  # child processes inherit it
PR_SET_CHILD_SUBREAPER = 36


def become_subreaper() -> None:
    """Keep daemons among this process's descendants. Only Linux supports this."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill_descendants(pid: int | None, marker: str) -> None:
    """Kill the processes that a submission started.

    Parameters
    ----------
    pid : int or None
        If given, its descendants are killed.
    marker : str
        Every other process whose `MARKER_VARIABLE` has this value is killed too.
    """
    for _ in range(100):  # a process may fork just before it is killed
        killed = [process for process in _find_descendants(pid, marker) if _kill_process(process)]
        if not killed:
            return
        psutil.wait_procs(killed, timeout=0.02)


def _find_descendants(pid: int | None, marker: str) -> list[psutil.Process]:
    descendants: list[psutil.Process] = []
    with suppress(psutil.NoSuchProcess):
        descendants += psutil.Process(pid).children(recursive=True) if pid else []
    for other_pid in psutil.pids():
        with suppress(psutil.Error, OSError):  # it has exited, or is another user's
            process = psutil.Process(other_pid)
            if other_pid != pid and process.environ().get(MARKER_VARIABLE) == marker:
                descendants.append(process)
    return descendants


def _kill_process(process: psutil.Process) -> bool:
    """Kill a process, and return whether it was still running."""
    with suppress(psutil.Error):
        if process.status() != psutil.STATUS_ZOMBIE:
            process.kill()
            return True
    return False
