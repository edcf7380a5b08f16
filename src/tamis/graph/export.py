"""A link graph as an edge list or as GraphML, in the forms that Gephi reads."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TextIO
from xml.sax.saxutils import escape, quoteattr

from tamis.arrays import Floats, Ints
from tamis.arrays.sparse import Sparse
from tamis.errors import UsageError
from tamis.export.spreadsheet import inert
from tamis.files import atomically
from tamis.graph.nodes import Node
from tamis.net.urls import readable

SEPARATORS = {".csv": ",", ".tsv": "\t"}

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def check_graph_path(path: Path) -> None:
    if path.suffix.lower() not in (*SEPARATORS, ".graphml"):
        raise UsageError(f"Cannot write a graph as {path.name}. Use .csv, .tsv or .graphml.")


def export_graph(
    path: Path, nodes: Sequence[Node], weights: Sparse, measures: Mapping[str, Floats | Ints]
) -> None:
    with atomically(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        if separator := SEPARATORS.get(path.suffix.lower()):
            _edge_list(file, separator, nodes, weights)
        else:
            file.writelines(_graphml(nodes, weights, measures))


def _edges(weights: Sparse) -> Iterator[tuple[int, int, int]]:
    for source in range(len(weights)):
        row = slice(weights.starts[source], weights.starts[source + 1])
        for target, count in zip(
            weights.columns[row].tolist(), weights.values[row].tolist(), strict=True
        ):
            yield source, target, count


def _edge_list(file: TextIO, separator: str, nodes: Sequence[Node], weights: Sparse) -> None:
    names = [inert(node.name) for node in nodes]
    writer = csv.writer(file, delimiter=separator)
    writer.writerow(["Source", "Target", "Weight"])
    writer.writerows((names[a], names[b], count) for a, b, count in _edges(weights))


def _graphml(
    nodes: Sequence[Node], weights: Sparse, measures: Mapping[str, Floats | Ints]
) -> Iterator[str]:
    kinds = dict.fromkeys(("label", "site", "topic"), "string")
    kinds |= {name: "double" if v.dtype.kind == "f" else "long" for name, v in measures.items()}
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for name, kind in kinds.items():
        yield f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>\n'
    yield '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
    yield '<graph edgedefault="directed">\n'
    ids = [quoteattr(_NOT_XML.sub("\ufffd", node.name)) for node in nodes]
    for number, node in enumerate(nodes):
        values = {"label": readable(node.name), "site": node.site, "topic": node.topic}
        values |= {name: str(column[number]) for name, column in measures.items()}
        data = "".join(_data(name, value) for name, value in values.items() if value)
        yield f"<node id={ids[number]}>{data}</node>\n"
    for a, b, count in _edges(weights):
        yield f'<edge source={ids[a]} target={ids[b]}><data key="weight">{count}</data></edge>\n'
    yield "</graph>\n</graphml>\n"


def _data(name: str, value: str) -> str:
    text = escape(_NOT_XML.sub("\ufffd", value))
    return f'<data key="{name}">{text}</data>'
