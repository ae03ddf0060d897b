"""The package's layers import only downward, and no module reads another's private names."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import helpers

ROOT = Path(helpers.__file__).parent
LAYERS = [
    *["__main__", "course", "__init__", "inference", "cross_validation", "fitting"],
    *["least_squares", "binding", "models", "datasets", "table_reader", "table_schemas"],
    *["results", "checks", "plots", "widgets", "solutions", "display"],
    *["counts", "engine", "terms", "noise", "numerics", "inputs", "aliases"],
]
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text("utf-8"))
    for path in sorted(ROOT.rglob("*.py"))
}


def list_imports(tree):
    """Yield the modules of `helpers` that `tree` imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "helpers":
            parent = node.module.removeprefix("helpers").lstrip(".")
            for alias in node.names:
                child = f"{parent}.{alias.name}".lstrip(".")
                yield child if child in TREES else parent or "__init__"


@pytest.mark.parametrize("module", TREES)
def test_imports_go_down_the_layers(module):
    layer = module.partition(".")[0]
    for imported in list_imports(TREES[module]):
        other = imported.partition(".")[0]
        assert LAYERS.index(other) >= LAYERS.index(layer), imported
        assert (layer, other) != ("terms", "noise")
        if layer == "engine" and other in ("terms", "noise"):
            assert imported == f"{other}.base"


def test_imports_have_no_cycle():
    graph = {module: set(list_imports(tree)) for module, tree in TREES.items()}
    assert set(TopologicalSorter(graph).static_order()) >= set(TREES)


@pytest.mark.parametrize("module", TREES)
def test_functions_hold_no_imports(module):
    functions = [node for node in ast.walk(TREES[module]) if isinstance(node, ast.FunctionDef)]
    nested = [node for function in functions for node in ast.walk(function)]
    assert not [node.lineno for node in nested if isinstance(node, ast.Import | ast.ImportFrom)]


@pytest.mark.parametrize("module", [name for name in TREES if not name.startswith("course")])
def test_private_names_are_read_only_through_self_in_their_own_module(module):
    nodes = list(ast.walk(TREES[module]))
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    defined |= {x.attr for x in nodes if isinstance(x, ast.Attribute) and type(x.ctx) is ast.Store}
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[1] != "_":
            is_own = node.attr in defined or node.attr.endswith("_")  # or one of IPython's hooks
            is_self = ast.unparse(node.value) == "self"
            assert (is_self and is_own) or node.attr == "_replace", node.lineno
        if isinstance(node, ast.ImportFrom):
            assert not [alias.name for alias in node.names if alias.name[0] == "_"]


def test_inference_module_is_under_200_lines():
    assert len((ROOT / "inference.py").read_text("utf-8").splitlines()) < 200
