"""Headless Chromium without network access."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from helpers.course.browser import launch_chromium


def require_program(name, is_installed):
    """Return a mark that skips a test without the program, except in CI, where it must run."""
    return pytest.mark.skipif(not (is_installed or os.getenv("CI")), reason=f"requires {name}")


requires_npm = require_program("npm", shutil.which("npm"))
requires_chromium = require_program("Chromium", os.getenv("CHROMIUM") or shutil.which("chromium"))


@contextmanager
def open_offline_page(width=1280, height=800):
    """Yield a page, and fail afterwards if it requested anything but a file or loopback."""
    blocked_urls = []

    def filter_request(route):
        url = urlsplit(route.request.url)
        if url.scheme == "file" or url.hostname == "127.0.0.1":
            route.continue_()
        else:
            blocked_urls.append(route.request.url)
            route.abort()

    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": width, "height": height})
        page.route("**/*", filter_request)
        yield page
    assert blocked_urls == []
