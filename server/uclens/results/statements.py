"""Cuts a test's body into its innermost statements, without comments, docstrings and subtests."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from uclens.results.definitions import Statement
from uclens.results.languages import Declared

if TYPE_CHECKING:
    from tree_sitter import Node

_DEEPEST = 100
_LONGEST_WHOLE = 4000
"""The size in bytes up to which an assertion about a callback is also kept in one piece."""
_CALLBACK = re.compile(r"arrow_function|function_expression|func_literal|anonymous_function|lambda|call$")
_ASSERTION = re.compile(rb"expect|assert|should|throw|raise|panics", re.I)
_SAYS_NOTHING = re.compile(r"\W*+(?:else|try|finally|do|begin|end|await)?\W*+")


def is_a_docstring(node: "Node") -> bool:
    """Tell whether a statement is a bare string, which is also a way to comment out some code."""
    if node.type != "expression_statement" or node.named_child_count != 1:
        return False
    return node.named_children[0].type in ("string", "concatenated_string", "template_string")


def _is_a_callback(block: "Node") -> bool:
    return block.type == "lambda_literal" or bool(block.parent and _CALLBACK.match(block.parent.type))


@dataclass
class Statements:
    """Reads the statements of the tests in one file."""

    data: bytes
    line_at: Callable[[int], int]
    block_kinds: set[str]
    tests: set["Node"] = field(default_factory=set)

    def of(self, blocks: Sequence[Declared]) -> tuple[Statement, ...]:
        """List the statements of the last of `blocks`, with the decorators and the tables of them all."""
        found = []
        for block in blocks:
            found += [self._whole(extra) for extra in block.extras]
        ahead = [(blocks[-1].body, 0)] if blocks[-1].body else []
        while ahead:
            node, depth = ahead.pop()
            if depth > _DEEPEST or self._is_left_out(node):
                continue
            if node.type in self.block_kinds:
                inside = node.named_children
            else:
                inside, left_out = self._parts(node, self.block_kinds)
                found += self._outside(node, inside, left_out)
            ahead += [(child, depth + 1) for child in reversed(inside)]
        said = (own for own in found if not _SAYS_NOTHING.fullmatch(own.text))
        return tuple(sorted(said, key=lambda own: own.line))

    def _is_left_out(self, node: "Node") -> bool:
        return "comment" in node.type or node in self.tests or is_a_docstring(node)

    def _parts(self, statement: "Node", block_kinds: set[str]) -> tuple[list["Node"], list["Node"]]:
        """Return the outermost blocks in a statement, and what is to be left out around them."""
        blocks, left_out, ahead = [], [], [statement]
        while ahead:
            node = ahead.pop()
            if self._is_left_out(node):
                left_out.append(node)
            elif node.type in block_kinds:
                blocks.append(node)
            else:
                ahead += reversed(node.named_children)
        return blocks, left_out

    def _outside(self, node: "Node", blocks: list["Node"], left_out: list["Node"]) -> Iterator[Statement]:
        """Yield what a statement says outside its blocks, or all of an assertion about a callback."""
        edges = [node.start_byte]
        for block in blocks:
            edges += block.byte_range
        pieces = list(zip(edges[::2], [*edges[1::2], node.end_byte], strict=True))
        may_be_whole = node.end_byte - node.start_byte <= _LONGEST_WHOLE and any(map(_is_a_callback, blocks))
        if may_be_whole and any(_ASSERTION.search(self.data, *piece) for piece in pieces):
            yield self._whole(node)
        else:
            yield from (self._between(start, end, left_out) for start, end in pieces)

    def _whole(self, node: "Node") -> Statement:
        return self._between(*node.byte_range, self._parts(node, set())[1])

    def _between(self, start: int, end: int, left_out: list["Node"]) -> Statement:
        kept, done = [], start
        for index in range(bisect_right(left_out, start, key=lambda node: node.end_byte), len(left_out)):
            if left_out[index].start_byte >= end:
                break
            kept.append(self.data[done : left_out[index].start_byte])
            done = left_out[index].end_byte
        text = b"".join((*kept, self.data[done:end]))
        indent = len(text) - len(text.lstrip())
        return Statement(self.line_at(start + indent), text.strip().decode(errors="replace"))
