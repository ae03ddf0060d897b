"""Choose a temporary directory that can contain Unix sockets."""

import os
import sys
import tempfile

# A socket's path is limited to about 104 bytes, of which Chromium's own names take 46.
MAX_DIRECTORY_BYTES = 56


def get_socket_directory() -> str:
    """Return the default temporary directory, or /tmp if its path is too long for a socket."""
    directory = tempfile.gettempdir()
    is_usable = sys.platform == "win32" or len(os.fsencode(directory)) <= MAX_DIRECTORY_BYTES
    return directory if is_usable else "/tmp"
