"""The first check: every name and method is known, and is called with as many arguments as it takes."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import count

from lark import Token

from kognisant_lsp.core.automation.language.errors import Fault
from kognisant_lsp.core.automation.language.inside.library import BUILT_INS, METHODS, miscount
from kognisant_lsp.core.automation.language.lexing import place_of
from kognisant_lsp.core.automation.language.limits import MAX_NAMES

_FOREIGN = {"True": "true", "False": "false", "None": "null", "nil": "null", "elif": "else if", "push": "append"}


@dataclass(frozen=True)
class Binding:
    """What a declared name stands for: a variable or a function."""

    python: str
    """Numbered, so that no name of the user's reaches Python. Empty for a built-in."""
    level: int
    """How many functions enclose it."""
    parameters: list[str] | None = None
    """None for a variable."""


class Names:
    """The names that are visible where the generator stands. A name lasts from its declaration to its block's end."""

    def __init__(self) -> None:
        built_ins = {name: Binding("", 0, parameters) for name, (parameters, _) in BUILT_INS.items()}
        self._visible = ChainMap({}, built_ins)
        self._numbers = count()
        self._outer: list[set[str]] = []
        self._locals = 0

    @property
    def level(self) -> int:
        return len(self._outer)

    @contextmanager
    def block(self) -> Iterator[None]:
        self._visible = self._visible.new_child()
        yield
        self._visible = self._visible.parents

    @contextmanager
    def function(self) -> Iterator[set[str]]:
        """Enter a function's scope.

        Gives a set that fills with the enclosing functions' variables that this one assigns.
        """
        if not self._outer:
            self._locals = 0
        self._outer.append(set())
        with self.block():
            yield self._outer[-1]
        self._outer.pop()

    def declare(self, name: Token, parameters: list[str] | None = None, *, once: bool = False) -> Binding:
        if once and name in self._visible.maps[0]:
            raise Fault(place_of(name), f"{name} is defined twice.")
        self._locals += bool(self._outer)
        if self._locals > MAX_NAMES:
            raise Fault(place_of(name), f"A pipeline or function declares {MAX_NAMES} names at most.")
        self._visible[name] = Binding(f"v{next(self._numbers)}", self.level, parameters)
        return self._visible[name]

    def find(self, name: Token) -> Binding:
        if name not in self._visible:
            raise Fault(place_of(name), f"Unknown name {name}.{_suggestion(name, self._visible)}")
        return self._visible[name]

    def find_to_assign(self, name: Token) -> Binding:
        binding = self._visible.get(name)
        if binding is None or binding.parameters is not None:
            raise Fault(place_of(name), f"{name} is not a variable. Declare it with let.")
        if binding.level < self.level:
            self._outer[-1].add(binding.python)
        return binding

    def find_to_call(self, name: Token, given: int) -> Binding:
        binding = self.find(name)
        if binding.parameters is not None and (problem := miscount(name, binding.parameters, given)):
            raise Fault(place_of(name), problem)
        return binding


def check_method(name: Token, given: int) -> None:
    """Refuse a method call that no kind of value takes. Which kind it is called on shows only in the run."""
    problems = [miscount(name, methods[name][0], given) for methods in METHODS.values() if name in methods]
    if not problems:
        known = {known for methods in METHODS.values() for known in methods}
        raise Fault(place_of(name), f"Unknown method {name}.{_suggestion(name, known)}")
    if all(problems):
        raise Fault(place_of(name), problems[0])


def _suggestion(name: str, known: Iterable[str]) -> str:
    close = [_FOREIGN[name]] if name in _FOREIGN else get_close_matches(name[:60], known, 1, 0.7)
    return f" Did you mean {close[0]}?" if close else ""
