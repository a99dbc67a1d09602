"""Linking a board's modules, so that they take less of its heap.

MicroPython keeps every name that it has met, and a dictionary and a table of names for each module. So the
modules that are always needed are merged, constants are written where they are used, and names become numbers
that can be shared. Any other module stays apart, to be loaded only while it is needed.
"""

import ast
from collections import defaultdict
from collections.abc import Collection

from vibdiag_tools.board.linker.program import Program
from vibdiag_tools.board.linker.rewriting import Rewriter
from vibdiag_tools.board.linker.spelling import Spelling

# Before it turns to the built-in names, MicroPython searches all of a module's own.
OFTEN_USED = "from builtins import len, max, memoryview, min"


def linked(
    sources: dict[str, str], resident: Collection[str], entries: Collection[str], outside: Collection[str]
) -> tuple[dict[str, str], str]:
    """Give the new modules' sources, and a key to a traceback's names. Modules go by their dotted names.

    `resident` only saves memory: any choice gives the same behaviour. Code that is not linked may import
    the `entries`, and use the names that are `outside`.
    """
    program = Program(sources)
    spelling = Spelling(program, resident, entries, outside)
    bodies: dict[str, list[ast.stmt]] = defaultdict(list)
    key = ""
    for module in program.trees:
        code = Rewriter(program, spelling, module, spelling.home(module))
        bodies[code.home] += code.body()
        key += " ".join(
            [code.home, module, *(f"{new}={old}" for new, old in code.functions if not old.endswith(new))]
        )
        key += "\n"
        if module in spelling.named:
            # It is imported by a name that shows only at run time, as do the names that are taken from it.
            door = Rewriter(program, spelling, module, spelling.modules[module])
            bodies[door.home] += door.exports()
    for home in {spelling.home(module) for module in resident}:
        bodies[home][:0] = ast.parse(OFTEN_USED).body
    trees = {name: ast.fix_missing_locations(ast.Module(body, [])) for name, body in bodies.items()}
    return {name: ast.unparse(tree) for name, tree in trees.items()}, key
