import builtins
import itertools
import subprocess
import symtable
import sys

import pytest

from vibdiag_tools.board import contents
from vibdiag_tools.board.linker import linked

PROGRAM = {
    "shop": 'CURRENCY = "EUR"\nclass ShopError(Exception): pass',
    "shop.till": """
import math
LOW, HIGH = 1, 9
RATES = (0.5, 2)
takings = 0
OPEN, FLOAT = False, 0
note = "till"

def ring(price, count=HIGH):
    global takings, OPEN
    OPEN = True
    takings += math.floor(price * count)

class Item:
    kind = RATES[1]
    def __init__(self, price):
        self._price, self.weight = price, LOW
    def cost(self):
        return self._price * self.kind
""",
    "shop.fruit": """
from shop.till import Item, RATES

class Pear(Item):
    def __init__(self, price):
        super().__init__(price)
        self._ripeness, self.label = 7, "pear"
    def cost(self):
        return super().cost() * RATES[0] + self._ripeness
    def count(self):
        return [RATES for RATES in "ab"].count("a")
""",
    "shop.receipt": """
from shop.fruit import Pear
class Receipt:
    def __init__(self): self.sum, self.paid_by = 3, None
    def as_record(self): return self.__dict__
def make(): return Receipt()
""",
    "shop.main": """
import shop.fruit
import shop.till
from shop import CURRENCY, ShopError, till

def _adder(first):
    return lambda second: lambda till: first + second + till

def main():
    from shop.fruit import Pear

    pear = Pear(price=10)
    pear.bruised = True
    till.ring(pear.cost(), count=2)
    till.FLOAT = 20
    shop.till.note += "!"
    receipt = getattr(__import__("shop.receipt", None, None, ["make"]), "make")()
    return [
        till.takings, till.note, till.HIGH, f"{pear.weight} {CURRENCY}", getattr(pear, "label"),
        till.OPEN, till.FLOAT, (lambda rows: [rows for rows in rows])([5]),
        pear.count(), pear.bruised, _adder(1)(2)(3), receipt.as_record(), repr(ShopError("shut")),
    ]
""",
}
EXPECTED = [
    34,
    "till!",
    9,
    "1 EUR",
    "pear",
    True,
    20,
    [5],
    1,
    True,
    6,
    {"sum": 3, "paid_by": None},
    "ShopError('shut')",
]
MERGEABLE = ["shop", "shop.till", "shop.fruit", "shop.receipt"]


@pytest.mark.parametrize(
    "resident", [each for size in range(5) for each in itertools.combinations(MERGEABLE, size)]
)
def test_a_program_means_the_same_whichever_modules_are_merged(resident, tmp_path):
    code, _ = linked(PROGRAM, resident, ["shop.main"], ["main"])
    (tmp_path / "shop").mkdir()
    for name, text in code.items():
        (tmp_path / f"{name.replace('.', '/')}.py").write_text(text)
    command = [sys.executable, "-S", "-c", "from shop.main import main; print(main())"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == str(EXPECTED)


def test_names_are_gone_and_the_key_gives_a_function_its_name_again():
    code, key = linked(PROGRAM, MERGEABLE, ["shop.main"], ["main"])
    assert not any(
        name in "".join(code.values()) for name in ("HIGH", "takings", "_ripeness", "weight", "cost")
    )
    [(home, _, *functions)] = [line.split() for line in key.splitlines() if " shop.till " in line]
    [ring] = [each.partition("=")[0] for each in functions if each.endswith("=ring")]
    assert f"def {ring}(price, count=9):" in code[home]


def test_a_method_of_a_boards_own_object_keeps_its_name_though_we_have_it_too():
    sources = {
        "source": "class Source:\n def __init__(self): self.busy = False",
        "sampler": "import machine\ndef wait(adc): return adc.busy()",
    }
    assert ".busy()" in linked(sources, [], ["sampler"], ["wait"])[0]["sampler"]


@pytest.mark.parametrize("merged", [set(contents.RESIDENT), {"runtime", "gateway"}])
def test_every_name_that_a_boards_code_uses_is_there_once_it_is_linked(merged):
    names = {
        path: path.removesuffix("/__init__").replace("/", ".")
        for path in contents.modules(set(contents.PARTS))
    }
    sources = {name: contents.source(path) for path, name in names.items()}
    resident = [names[path] for path in contents.resident(merged | {"runtime"})]
    code, _ = linked(sources, resident, contents.ENTRIES, contents.OUTSIDE.split())
    for name, text in code.items():
        scopes = [symtable.symtable(text, name, "exec")]
        defined = {
            each.get_name() for each in scopes[0].get_symbols() if each.is_assigned() or each.is_imported()
        }
        for scope in scopes:
            scopes += scope.get_children()
            used = {each.get_name() for each in scope.get_symbols() if each.is_global()}
            assert used <= defined | vars(builtins).keys(), name


def test_every_module_that_is_to_be_merged_is_shipped():
    shipped = {path.partition("/")[2] for path in contents.modules(set(contents.PARTS))}
    assert set(" ".join(contents.RESIDENT.values()).split()) <= shipped


def test_a_pair_is_assigned_as_cheaply_as_in_the_source():
    source = "def swap(a, b):\n    a, b = b, a\n    return a"
    [text] = linked({"pairs": source}, [], ["pairs"], ["a", "b"])[0].values()
    assert "a, b = b, a" in text
