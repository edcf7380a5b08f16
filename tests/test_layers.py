"""The package's shape. Imports run one way: a folder uses only those on earlier lines."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import tamis

LAYERS = """
    batches cache code_digest compression errors outcomes
    arrays files times
    net plots
    option_values
    options
    text
    content
    plugins topics
    store workers
    inputs search
    engine export
    frontier
    deepweb
    ingest
    crawl labels
    refresh
    graph reports
    collection_queries
    base_collection
    demo mcp ui
    collection
    cli
    __init__ __main__
"""
LEVEL = {name: level for level, line in enumerate(LAYERS.splitlines()) for name in line.split()}
MOST_MODULES = 16

ROOT = Path(tamis.__file__).parent
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in ROOT.rglob("*.py")
}


def imported(node):
    """The full names that a module imports, inside its functions too, but not for types alone."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom):
            assert child.level == 0, "Imports are absolute."
            yield from (f"{child.module}.{alias.name}" for alias in child.names)
        elif isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imported(child)


def modules_used(tree):
    names = [name.removeprefix("tamis.") for name in imported(tree) if name.startswith("tamis.")]
    return {name if name in TREES else name.rpartition(".")[0] for name in names} - {""}


USES = {module: modules_used(tree) for module, tree in TREES.items()}


def test_no_folder_imports_from_its_own_line_or_a_later_one():
    pairs = {(user.split(".")[0], used.split(".")[0]) for user in USES for used in USES[user]}
    assert not {(user, used) for user, used in pairs if user != used and LEVEL[used] >= LEVEL[user]}


def test_no_modules_import_each_other_in_a_circle():
    assert set(graphlib.TopologicalSorter(USES).static_order()) == set(TREES)


def test_no_folder_has_too_many_modules():
    sizes = Counter(path.parent for path in ROOT.rglob("*.py") if path.stem != "__init__")
    assert not {folder for folder, size in sizes.items() if size > MOST_MODULES}


def test_no_two_classes_share_a_name():
    nodes = [node for tree in TREES.values() for node in ast.walk(tree)]
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert not {name for name, count in names.items() if count > 1}
