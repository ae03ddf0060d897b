from helpers.course import notebooks


def test_lectures_are_found_in_numerical_order(tmp_path, monkeypatch):
    monkeypatch.setattr(notebooks, "ROOT", tmp_path)
    (tmp_path / "notebooks").mkdir()
    names = ["02_b.ipynb", "9_c.ipynb", "10_topic.ipynb", "100_d.ipynb"]
    for name in [*names, "Untitled.ipynb"]:
        (tmp_path / "notebooks" / name).touch()
    lectures = notebooks.find_lectures()
    assert [path.name for path in lectures] == names
    assert notebooks.select_notebooks(lectures, ["10", "2"]) == [lectures[2], lectures[0]]
