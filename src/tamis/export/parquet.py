"""Parquet files whose schema follows from a dataclass's annotations, and never from the data."""

from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from tamis.batches import batches
from tamis.errors import import_extra
from tamis.store.database import as_json

GROUP_ROWS, GROUP_CHARACTERS = 10_000, 16 * 2**20

arrow = import_extra("pyarrow", "parquet")
parquet = import_extra("pyarrow.parquet", "parquet")

_SCALARS = {bool: arrow.bool_(), int: arrow.int64(), float: arrow.float64(), str: arrow.string()}


class _Column(NamedTuple):
    """An Arrow type, and how a value becomes one that Arrow takes for it."""

    type: Any
    convert: Callable[[Any], Any]

    def plain(self, value: Any) -> Any:
        return None if value is None else self.convert(value)


def write_parquet(records: Iterable[Any], record_type: type, path: Path) -> None:
    record = _struct(record_type)
    schema = arrow.schema(list(record.type))
    with parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for rows in batches(map(record.plain, records), _size, GROUP_ROWS, GROUP_CHARACTERS):
            writer.write_table(arrow.Table.from_pylist(rows, schema))


def _size(row: dict[str, Any]) -> int:
    return sum(len(value) for value in row.values() if isinstance(value, str))


def _struct(record_type: Any) -> _Column:
    hints = get_type_hints(record_type)
    parts = {field.name: _column(hints[field.name]) for field in fields(record_type)}
    return _Column(
        arrow.struct([(name, part.type) for name, part in parts.items()]),
        lambda record: {name: part.plain(getattr(record, name)) for name, part in parts.items()},
    )


def _column(hint: Any) -> _Column:
    """What Arrow has no one type for goes as JSON."""
    origin, args = get_origin(hint), [a for a in get_args(hint) if a not in (NoneType, ...)]
    if origin in (Union, UnionType) and len(args) == 1:
        return _column(args[0])
    if origin is Literal:
        return _column(type(args[0]))
    if origin in (list, tuple) and len(args) == 1:
        item = _column(args[0])
        return _Column(arrow.list_(item.type), lambda values: list(map(item.plain, values)))
    if origin is dict and args[0] is str:
        item = _column(args[1])
        return _Column(
            arrow.map_(arrow.string(), item.type),
            lambda values: [(key, item.plain(value)) for key, value in values.items()],
        )
    if is_dataclass(hint):
        return _struct(hint)
    for scalar, kind in _SCALARS.items():
        if isinstance(hint, type) and issubclass(hint, scalar):
            return _Column(kind, scalar)
    return _Column(arrow.string(), as_json)
