"""The instructors' and graders' commands, run as `python -m helpers COMMAND`."""
