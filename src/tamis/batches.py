"""Cutting a stream into batches that are bounded both in number and in size."""

from collections.abc import Callable, Iterable, Iterator


def batches[T](
    items: Iterable[T], size_of: Callable[[T], int], most_items: int, most_size: int
) -> Iterator[list[T]]:
    """A batch ends with the item that takes it to either bound."""
    batch, size = list[T](), 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= most_items or size >= most_size:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
