"""A kernel's startup script: print warnings without their source location.

The default format includes a process ID or an installation path, so it differs between runs.
"""

import warnings


def _format_warning(message: Warning | str, category: type[Warning], *_: object) -> str:
    return f"{category.__name__}: {message}\n"


if __name__ == "__main__":
    warnings.formatwarning = _format_warning  # type: ignore[assignment]
