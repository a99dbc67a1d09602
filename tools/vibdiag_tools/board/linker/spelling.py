"""What each module, global and attribute is called once it is linked."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection

from vibdiag_tools.board.linker import attributes
from vibdiag_tools.board.linker.program import Program, Symbol

# The boot file knows a slot's modules by how this begins, and `Platform.serve` sorts them by it.
NAME = "vibdiag_%02x"
# Functions and classes in a merged module. Many more would overflow the stack of 64 with which MicroPython's
# collector marks objects, and each overflow has it scan the heap again.
MOST_DEFINITIONS = 12
MODULE_NAME = re.compile(r"\w+(?:\.\w+)+")


class Spelling:
    def __init__(
        self, program: Program, resident: Collection[str], entries: Collection[str], outside: Collection[str]
    ) -> None:
        nodes = [node for tree in program.trees.values() for node in ast.walk(tree)]
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) is str]
        merged = _merged(program, resident)
        first = len(set(merged.values()))
        self.modules = {module: NAME % number for number, module in enumerate(program.trees, first)}
        self.modules |= {module: module for module in entries}
        self.named = {*entries, *MODULE_NAME.findall(" ".join(texts))}
        # `getattr` and keyword arguments go by a name's text.
        self.kept = {word for text in texts if re.fullmatch(r"[\w ]+", text) for word in text.split()}
        self.kept |= {node.arg for node in nodes if isinstance(node, ast.keyword) and node.arg} | {*outside}
        self._outside = outside
        self._homes = self.modules | merged
        self._globals: dict[str, dict[Symbol, str]] = defaultdict(dict)
        self._attributes = attributes.numbered(program.trees.values(), self.kept)

    def home(self, module: str) -> str:
        """The linked module that holds its code."""
        return self._homes.get(module, module)

    def text(self, text: str) -> str:
        return MODULE_NAME.sub(lambda name: self.modules.get(name[0], name[0]), text)

    def global_in(self, home: str, symbol: Symbol) -> str:
        """A class keeps its name if messages show it, or if it is known outside."""
        names = self._globals[home]
        is_known = symbol.name.endswith("Error") or (symbol.name.istitle() and symbol.name in self._outside)
        is_free = is_known and symbol.name not in names.values()
        return names.setdefault(symbol, symbol.name if is_free else f"_g{len(names)}")

    def attribute(self, name: str) -> str:
        return self._attributes.get(name, name)


def _merged(program: Program, resident: Collection[str]) -> dict[str, str]:
    """What a resident module imports is resident too. Merging neighbours in that order makes no cycle."""
    resident = set(resident)
    for module in reversed(program.trees):
        resident |= program.imports(module) if module in resident else set()
    homes, number, held = {}, 0, 0
    for module, tree in program.trees.items():
        if module in resident:
            size = sum(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in tree.body)
            if held and held + size > MOST_DEFINITIONS:
                number, held = number + 1, 0
            homes[module], held = NAME % number, held + size
    return homes
