"""Imports run one way: a folder uses only those on earlier lines."""

import ast
from pathlib import Path

import tamis

LAYERS = """
    batches cache compression errors outcomes
    arrays files times
    net options plots
    text
    content
    topics
    store workers
    inputs search
    engine export
    frontier
    deepweb
    crawl ingest labels
    refresh
    demo graph reports
    collection
    ui
    cli
    __init__ __main__
"""
LEVEL = {name: level for level, line in enumerate(LAYERS.splitlines()) for name in line.split()}
# The interface stands on the collection, but `Collection.serve` starts it.
EXCEPTIONS = {("collection", "ui")}


def imports(node):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom) and child.module.startswith("tamis."):
            yield child.module.split(".")[1]
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imports(child)


def test_no_folder_imports_from_its_own_line_or_a_later_one():
    root = Path(tamis.__file__).parent
    pairs = {
        (path.relative_to(root).parts[0].removesuffix(".py"), used)
        for path in root.rglob("*.py")
        for used in imports(ast.parse(path.read_bytes()))
    }
    upward = {(user, used) for user, used in pairs if user != used and LEVEL[used] >= LEVEL[user]}
    assert upward == EXCEPTIONS
