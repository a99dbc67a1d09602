"""What each name in a board's modules stands for."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

# What these conditions come to on a board.
KNOWN = {
    "False": False,
    "ULAB": True,
    "not ULAB": False,
    "sys.implementation.name == 'micropython'": True,
}
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Scope = ast.FunctionDef | ast.Lambda | ast.ClassDef | Comprehension


class Symbol(NamedTuple):
    """A name at the top of a module, or with no name the module itself."""

    module: str
    name: str = ""


class Program:
    """`trees` has each module after those that it imports."""

    def __init__(self, sources: dict[str, str]) -> None:
        trees = {module: _Pruner().visit(ast.parse(text)) for module, text in sources.items()}
        self._packages = {
            module.rsplit(".", up)[0] for module in trees for up in range(module.count(".") + 1)
        }
        self.names = {
            module: {name: origin or Symbol(module, name) for name, origin in bound(tree).items()}
            for module, tree in trees.items()
        }
        # One that is assigned to again, or through its module, is no constant.
        stored = [node for tree in trees.values() for node in ast.walk(tree) if _is_stored(node)]
        changed = {node.attr for node in stored if isinstance(node, ast.Attribute)}
        self.constants = {
            Symbol(module, name): value
            for module, tree in trees.items()
            for name, value in _constants(tree).items()
            if name not in changed
        }
        self._unordered = trees
        self.trees: dict[str, ast.Module] = {}
        for module in trees:
            self._take(module)

    def owns(self, module: str) -> bool:
        return module in self._packages

    def resolve(self, symbol: Symbol) -> Symbol:
        """Follow imports to where it is defined."""
        if self.owns(inner := ".".join(symbol)):
            return Symbol(inner)
        origin = self.names.get(symbol.module, {}).get(symbol.name, symbol)
        return symbol if origin == symbol else self.resolve(origin)

    def needs(self, node: ast.AST) -> list[Symbol]:
        """What it loads, if it is an import."""
        if isinstance(node, ast.Import):
            return [Symbol(alias.name) for alias in node.names]
        return [self.resolve(symbol) for _, symbol in imported(node)]

    def imports(self, module: str) -> set[str]:
        """Those of the program's modules that it loads as it is loaded itself."""
        found = {symbol.module for node in _own_nodes(self._unordered[module]) for symbol in self.needs(node)}
        return found & self._unordered.keys()

    def _take(self, module: str) -> None:
        """Depth first, which keeps a module close to what it uses."""
        if module not in self.trees:
            for other in sorted(self.imports(module)):
                self._take(other)
            self.trees[module] = self._unordered[module]


class _Pruner(ast.NodeTransformer):
    """Drops what a board never runs or reads."""

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        holds = KNOWN.get(ast.unparse(node.test))
        self.generic_visit(node)
        return node if holds is None else (node.body if holds else node.orelse) or ast.Pass()

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        return ast.Pass() if ast.unparse(node.targets[0]) == "__all__" else self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return self.visit(ast.Assign([node.target], node.value)) if node.value else ast.Pass()

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """All that is in a scope, but not inside the scopes within it."""
    for node in ast.iter_child_nodes(scope):
        yield node
        if not isinstance(node, Scope):
            yield from _own_nodes(node)


def imported(node: ast.AST) -> Iterator[tuple[str, Symbol]]:
    """The names that it binds, if it is an import."""
    if isinstance(node, ast.ImportFrom):
        yield from ((each.asname or each.name, Symbol(node.module or "", each.name)) for each in node.names)
    elif isinstance(node, ast.Import):
        for each in node.names:
            package = each.name.partition(".")[0]
            yield each.asname or package, Symbol(each.name if each.asname else package)


def bound(scope: ast.AST) -> dict[str, Symbol | None]:
    """The names that a scope binds, and what the imported ones are. The first import of a name counts."""
    names: dict[str, Symbol | None] = {}
    elsewhere: list[str] = []
    for node in _own_nodes(scope):
        match node:
            case ast.Import() | ast.ImportFrom():
                names = dict(imported(node)) | names
            case ast.Global(shared) | ast.Nonlocal(shared):
                elsewhere += shared
            case (
                ast.Name(name, ast.Store())
                | ast.arg(name)
                | ast.FunctionDef(name)
                | ast.ClassDef(name)
                | ast.ExceptHandler(name=str(name))
            ):
                names[name] = None
    return {name: origin for name, origin in names.items() if name not in elsewhere}


def _constants(tree: ast.Module) -> dict[str, ast.Constant]:
    """Names in capitals that are given a number or a text at the top of the module, and nothing else."""
    stores = Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and _is_stored(node))
    pairs = [
        (target, node.value) for node in tree.body if isinstance(node, ast.Assign) for target in node.targets
    ]
    for target, value in pairs:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            pairs += zip(target.elts, value.elts, strict=True)
    return {
        name.id: value
        for name, value in pairs
        if isinstance(name, ast.Name) and isinstance(value, ast.Constant)
        if name.id.isupper() and stores[name.id] == 1
    }


def _is_stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)
