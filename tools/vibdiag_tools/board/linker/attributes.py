"""Numbers in place of attributes' names. Two share a number if no object can have both."""

import ast
import io
from collections.abc import Collection, Iterator
from itertools import count
from types import GeneratorType

import numpy as np

from vibdiag_tools.board.linker.program import bound, imported

# An attribute of ours keeps its name if one of these has it too,
FOREIGN_TYPES = (
    str,
    bytearray,
    list,
    dict,
    set,
    range,
    memoryview,
    GeneratorType,
    io.FileIO,
    np.ndarray,
    OSError,
)
# or if a module that imports one of these uses it on an object that could be one of a board's own.
HARDWARE = {"machine", "pyb", "select", "vibdiag_firmware.platforms.mcu"}


def numbered(trees: Collection[ast.Module], kept: set[str]) -> dict[str, str]:
    classes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    kept = kept | {name for kind in FOREIGN_TYPES for name in dir(kind)}
    for tree in trees:
        if any(symbol.module in HARDWARE for node in ast.walk(tree) for _, symbol in imported(node)):
            kept |= {node.attr for node in _attributes(tree) if not _is_on_self(node)}
    for each in classes:
        if any(node.attr == "__dict__" for node in _attributes(each)):
            kept |= _defined(each)
    # What is stored from outside a class could be on any object.
    anywhere = {name for tree in trees for name in _stored(tree, on_self=False)}
    defined = {each: _defined(each) for each in classes}
    objects = [_inherited(each, defined) | anywhere for each in classes]
    numbers: dict[str, int] = {}
    for name in sorted(set().union(*defined.values()) - kept):
        if not name.startswith("__"):
            taken = {numbers.get(other) for names in objects if name in names for other in names}
            numbers[name] = next(number for number in count() if number not in taken)
    return {name: f"_{number}" for name, number in numbers.items()}


def _inherited(each: ast.ClassDef, defined: dict[ast.ClassDef, set[str]]) -> set[str]:
    """Its attributes, with those of every class that is called as one of its bases is."""
    bases = {ast.unparse(base).rpartition(".")[2] for base in each.bases}
    others = {other: names for other, names in defined.items() if other is not each}
    return defined[each].union(*[_inherited(other, others) for other in others if other.name in bases])


def _defined(each: ast.ClassDef) -> set[str]:
    return {*_stored(each, on_self=True), *bound(each)}


def _stored(tree: ast.AST, on_self: bool) -> Iterator[str]:
    for node in _attributes(tree):
        if isinstance(node.ctx, ast.Store) and _is_on_self(node) == on_self:
            yield node.attr


def _attributes(tree: ast.AST) -> Iterator[ast.Attribute]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))


def _is_on_self(node: ast.Attribute) -> bool:
    return isinstance(node.value, ast.Name) and node.value.id == "self"
