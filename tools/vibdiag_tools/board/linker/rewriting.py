"""One module's code, in its linked spelling."""

import ast
import re

from vibdiag_tools.board.linker.program import Comprehension, Program, Symbol, bound
from vibdiag_tools.board.linker.spelling import Spelling

# By name: a global, or the new name of a local or of a class's attribute.
Names = dict[str, Symbol | str]


class Rewriter(ast.NodeTransformer):
    """`home` is the linked module that the code goes into."""

    def __init__(self, program: Program, spelling: Spelling, module: str, home: str) -> None:
        self.home = home
        self.functions: list[tuple[str, str]] = []  # the new name and the old
        self._program, self._spelling, self._module = program, spelling, module
        self._names: Names = dict(program.names[module])
        self._class: Names | None = None  # while directly in a class's body
        self._within = ""

    def body(self) -> list[ast.stmt]:
        return self.visit(self._program.trees[self._module]).body

    def exports(self) -> list[ast.stmt]:
        """Statements that give the module's own names their old spelling, where a text may ask for it."""
        statements: list[ast.stmt] = []
        for name, symbol in self._program.names[self._module].items():
            if symbol.module == self._module and name in self._spelling.kept:
                statements += self._import(symbol)
                statements.append(ast.Assign([ast.Name(name)], self._reference(symbol, ast.Load())))
        return statements

    def visit_Constant(self, node: ast.Constant) -> ast.Constant:
        return ast.Constant(self._spelling.text(node.value)) if isinstance(node.value, str) else node

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> list[ast.stmt]:
        statements = [each for symbol in self._program.needs(node) for each in self._import(symbol)]
        return statements or [ast.Pass()]

    visit_ImportFrom = visit_Import

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        node.targets = [target for target in node.targets if not self._is_constant(target)]
        if not node.targets:
            return ast.Pass()
        self.generic_visit(node)
        # `unparse` would write `a, b = (c, d)`, for which MicroPython allocates a tuple.
        if isinstance(node.value, ast.Tuple) and len(node.value.elts) > 1:
            node.value = ast.Name(", ".join(map(ast.unparse, node.value.elts)))
        return node

    def visit_Global(self, node: ast.Global) -> ast.Global:
        return ast.Global([self._spelled(name) for name in node.names])

    def visit_Nonlocal(self, node: ast.Nonlocal) -> ast.Nonlocal:
        return ast.Nonlocal([self._spelled(name) for name in node.names])

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if symbol := self._symbol(node):
            return self._reference(symbol, node.ctx)
        return ast.Name(self._spelled(node.id), node.ctx)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        symbol = self._symbol(node)
        if not symbol:
            return ast.Attribute(self.visit(node.value), self._spelling.attribute(node.attr))
        if not self._program.owns(symbol.module):
            return ast.Attribute(self.visit(node.value), node.attr)
        if symbol in self._program.constants:
            return self._reference(symbol, node.ctx)
        home = self._spelling.home(symbol.module)
        name = self._spelling.global_in(home, symbol)
        if home != self.home:
            return ast.Attribute(self._reference(Symbol(symbol.module), ast.Load()), name)
        return self._reference(symbol, node.ctx) if isinstance(node.ctx, ast.Load) else _in_globals(name)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.ClassDef:
        outer, self._within = (self._class, self._within), node.name + "."
        node.name, node.bases = self._spelled(node.name), [self.visit(base) for base in node.bases]
        self._class = {name: self._spelling.attribute(name) for name in bound(node)}
        node.body = self.visit(ast.Module(node.body, [])).body
        self._class, self._within = outer
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.functions.append((self._spelled(node.name), self._within + node.name))
        node.name = self._spelled(node.name)
        decorators, node.decorator_list = [self.visit(each) for each in node.decorator_list], []
        self.visit_Lambda(node)
        node.decorator_list = decorators
        return node

    def visit_Lambda(self, node: ast.Lambda | ast.FunctionDef) -> ast.AST:
        defaults, node.args.defaults = [self.visit(each) for each in node.args.defaults], []
        self._visit_scope(node)
        node.args.defaults = defaults
        return node

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(self._spelled(node.arg))

    def _visit_scope(self, node: ast.Lambda | ast.FunctionDef | Comprehension) -> ast.AST:
        """Of a function's own names, only those of its parameters are kept in its bytecode."""
        outer = self._names, self._class
        names: Names = {name: origin or name for name, origin in bound(node).items()}
        if isinstance(node, ast.Lambda | ast.FunctionDef):
            taken = [int(name[2:]) for name in map(str, self._names.values()) if re.fullmatch(r"_p\d+", name)]
            free = [each.arg for each in node.args.args if each.arg not in {"self", *self._spelling.kept}]
            names |= {name: f"_p{number}" for number, name in enumerate(free, max(taken, default=-1) + 1)}
        self._names, self._class = self._names | names, None
        self.generic_visit(node)
        self._names, self._class = outer
        return node

    def visit_ListComp(self, node: Comprehension) -> ast.AST:
        """What it first goes through belongs to the scope around it."""
        first = node.generators[0]
        source, first.iter = self.visit(first.iter), ast.Constant(None)
        self._visit_scope(node)
        first.iter = source
        return node

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def _meaning(self, name: str) -> Symbol | str:
        meaning = (self._class or {}).get(name) or self._names.get(name, name)
        return meaning if isinstance(meaning, str) else self._program.resolve(meaning)

    def _spelled(self, name: str) -> str:
        meaning = self._meaning(name)
        return meaning if isinstance(meaning, str) else self._spelling.global_in(self.home, meaning)

    def _symbol(self, node: ast.expr) -> Symbol | None:
        """What a name stands for, or a path through modules, if that is a global or someone else's."""
        if isinstance(node, ast.Name):
            meaning = self._meaning(node.id)
            return None if isinstance(meaning, str) else meaning
        if isinstance(node, ast.Attribute) and (owner := self._symbol(node.value)):
            if not self._program.owns(owner.module):
                return owner
            if not owner.name:
                return self._program.resolve(Symbol(owner.module, node.attr))
        return None

    def _is_constant(self, target: ast.expr) -> bool:
        parts = target.elts if isinstance(target, ast.Tuple) else [target]
        return all(self._symbol(part) in self._program.constants for part in parts)

    def _reference(self, symbol: Symbol, context: ast.expr_context) -> ast.expr:
        if symbol in self._program.constants and isinstance(context, ast.Load):
            return self.visit(self._program.constants[symbol])
        name = self._spelling.global_in(self.home, symbol)
        # In a class's body, an attribute with the same number would hide it.
        return ast.Name(name) if self._class is None else _in_globals(name)

    def _import(self, symbol: Symbol) -> list[ast.stmt]:
        is_ours, home = self._program.owns(symbol.module), self._spelling.home(symbol.module)
        has_code = symbol.module in self._program.trees
        if home == self.home or symbol in self._program.constants or (is_ours and not has_code):
            return []
        name = self._spelling.global_in(self.home, symbol)
        if not symbol.name:
            return [ast.Import([ast.alias(home, name)])]
        there = self._spelling.global_in(home, symbol) if is_ours else symbol.name
        return [ast.ImportFrom(home, [ast.alias(there, name)], 0)]


def _in_globals(name: str) -> ast.expr:
    return ast.parse(f"globals()[{name!r}]", mode="eval").body
