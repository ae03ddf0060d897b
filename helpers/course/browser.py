"""Start the installed Chromium or Chrome, headless."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Error, sync_playwright

from helpers.course.sockets import get_socket_directory


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    """Yield a browser: the one that $CHROMIUM names, or `chromium` on PATH, or Google Chrome."""
    executable = os.getenv("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=executable,
                channel=None if executable else "chrome",
                env={**os.environ, "TMPDIR": get_socket_directory()},
            )
        except Error as error:
            raise OSError(
                "could not start Chromium or Google Chrome. Install one, or set CHROMIUM to the "
                f"path of its executable. {error.message.splitlines()[0]}"
            ) from error
        yield browser
        browser.close()
