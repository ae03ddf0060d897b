import pytest

from helpers.course.figures import parse_options

DEFAULTS = {"formats": "png", "size": None, "dpi": 300, "style": None}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formats": "png,gif"}, "--format"),
        ({"size": "8"}, "--size"),
        ({"size": "800x600"}, "inches"),
        ({"size": "nanx4"}, "--size"),
        ({"dpi": 0}, "--dpi"),
        ({"size": "100x50"}, "--dpi must be from 10 to 120"),
        ({"style": "absent"}, "neither a file nor one of dark, "),
    ],
)
def test_invalid_option_raises_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        parse_options(**DEFAULTS | options)


def test_style_file_is_resolved_against_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "mine.mplstyle"
    path.write_text("font.size: 20")
    assert parse_options(**DEFAULTS | {"style": path.name}).style == str(path)
