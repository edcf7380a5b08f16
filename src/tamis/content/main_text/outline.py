"""A page as a row of text blocks, and the boxes that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass

from turbohtml import Element, Text


@dataclass(slots=True)
class Outline:
    """A block is a paragraph, a heading, an item or a row. A box is an element that holds blocks.

    Each field is a column. A box comes before those inside it, and the first is the body.
    """

    leaves: Sequence[Text]  # The text nodes of all the blocks, if they were asked for.
    # Of the boxes.
    elements: Sequence[Element]
    names: Sequence[bytes]  # The words of its class names, with spaces between them.
    marks: list[int]
    kinds: Sequence[int]  # A key for its tag and first names, and those of the boxes near it.
    parents: Sequence[int]
    starts: Sequence[int]  # Its first block.
    ends: Sequence[int]  # The block after its last.
    # Of the blocks.
    texts: Sequence[str]
    owners: Sequence[int]  # The least box around it. A bare <p> is no box.
    within: list[int]  # The marks of all its boxes, but for their names.
    linked: Sequence[int]  # Characters in links.
    unlinked: Sequence[int]
    leaf_ends: Sequence[int]
