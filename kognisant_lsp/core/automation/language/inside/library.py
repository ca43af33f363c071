"""The built-ins and the methods. Each has its parameters' kinds: `?` marks an optional one, `*` any number of them."""

import json
from typing import TYPE_CHECKING, Any

from kognisant_lsp.core.automation.language.inside.values import (
    MAX_ITEMS,
    a_kind,
    bounded,
    comparable,
    kind,
    quoted,
    same,
    sendable,
    text,
)

if TYPE_CHECKING:
    # Monty suspends at the call of a name that it does not know, and the sandbox answers.
    def ask_host(name: str, arguments: str) -> str: ...


def _host(name: str, *arguments: Any) -> Any:
    return json.loads(ask_host(name, sendable(list(arguments))))


def _all_of(wanted: str, values: Any, name: str) -> Any:
    for value in values:
        if kind(value) != wanted:
            raise ValueError(f"{name} needs a list of {wanted}s, but this one holds {a_kind(value)}.")
    return values


def _remember(content: str, tags: Any = (), importance: float = 0.5) -> Any:
    if not 0 <= importance <= 1:
        raise ValueError("The importance is a number from 0 to 1.")
    return _host("cx_remember", content, list(_all_of("string", tags, "cx_remember")), float(importance))


def _recall(query: str, limit: int = 5) -> Any:
    if not 1 <= limit <= 1000:
        raise ValueError("The limit is a number from 1 to 1000.")
    return _host("cx_recall", query, limit)


def _number(convert: Any, value: Any, noun: str) -> Any:
    try:
        return bounded(convert(value))
    except ValueError:
        raise ValueError(f"{quoted(text(value))} is not a {noun}.") from None


def _range(first: int, stop: int | None = None, step: int = 1) -> list[int]:
    if stop is None:
        first, stop = 0, first
    if step == 0:
        raise ValueError("The step of a range cannot be 0.")
    if (stop - first) / step > MAX_ITEMS:
        raise ValueError(f"A range holds {MAX_ITEMS:,} numbers at most.")
    return list(range(first, stop, step))


def _candidates(values: Any) -> list[Any]:
    found = values[0] if len(values) == 1 and type(values[0]) is list else list(values)
    if not found:
        raise ValueError("An empty list has no smallest or largest item.")
    return comparable(found)


def _sorted(values: list[Any], key: Any = None) -> list[Any]:
    keys = comparable(values if key is None else [key(value) for value in values])
    return [values[pair[1]] for pair in sorted([(keys[at], at) for at in range(len(keys))])]


def _lines(string: str) -> list[str]:
    lines = string.replace("\r\n", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def _split(string: str, separator: str | None = None, times: int = -1) -> list[str]:
    return list(string) if separator == "" else string.split(separator, times)


def _from_json(string: str) -> Any:
    try:
        return json.loads(string)
    except ValueError:
        raise ValueError(f"{quoted(string)} is not JSON.") from None


def _find(values: list[Any], wanted: Any) -> int:
    if wanted in values:
        for at in range(values.index(wanted), len(values)):
            if same(values[at], wanted):
                return at
    return -1


def _pop(values: list[Any]) -> Any:
    if not values:
        raise ValueError("The list is empty.")
    return values.pop()


def _slice(values: Any, first: int, stop: int | None = None) -> Any:
    return values[first:stop]


BUILT_INS: dict[str, tuple[list[str], Any]] = {
    "print": (["value*"], lambda *values: _host("print", " ".join([text(value) for value in values]))),
    "cx_remember": (["string", "list?", "number?"], _remember),
    "cx_recall": (["string", "whole number?"], _recall),
    "cx_has_seen": (["string"], lambda wanted: _host("cx_has_seen", wanted)),
    "sov_emit": (["string", "value?"], lambda event, data={}: _host("sov_emit", event, data)),
    "sov_event": ([], lambda: _host("sov_event")),
    "sov_run": (["string"], lambda name: _host("sov_run", name)),
    "read": (["string"], lambda path: _host("read", path)),
    "run": (["string"], lambda command: _host("run", command)),
    "agent": (["string"], lambda task: _host("agent", task)),
    "len": (["string or list or dict"], len),
    "str": (["value"], text),
    "int": (["number or string or boolean"], lambda value: _number(int, value, "whole number")),
    "float": (["number or string"], lambda value: _number(float, value, "number")),
    "range": (["whole number", "whole number?", "whole number?"], _range),
    "min": (["value", "value*"], lambda *values: min(_candidates(values))),
    "max": (["value", "value*"], lambda *values: max(_candidates(values))),
    "sum": (["list"], lambda values: bounded(sum(_all_of("number", values, "sum")))),
    "sorted": (["list", "function?"], _sorted),
    "abs": (["number"], abs),
    "round": (["number", "whole number?"], round),
}

METHODS: dict[str, dict[str, tuple[list[str], Any]]] = {
    "string": {
        "lines": ([], _lines),
        "split": (["string?", "whole number?"], _split),
        "strip": (["string?"], lambda string, characters=None: string.strip(characters)),
        "lower": ([], lambda string: string.lower()),
        "upper": ([], lambda string: string.upper()),
        "replace": (["string", "string"], lambda string, old, new: string.replace(old, new)),
        "contains": (["string"], lambda string, part: part in string),
        "startswith": (["string"], lambda string, part: string.startswith(part)),
        "endswith": (["string"], lambda string, part: string.endswith(part)),
        "find": (["string"], lambda string, part: string.find(part)),
        "count": (["string"], lambda string, part: string.count(part)),
        "slice": (["whole number", "whole number?"], _slice),
        "join": (["list"], lambda separator, values: separator.join([text(value) for value in values])),
        "json": ([], _from_json),
    },
    "list": {
        "append": (["value"], lambda values, value: values.append(value)),
        "pop": ([], _pop),
        "contains": (["value"], lambda values, wanted: _find(values, wanted) >= 0),
        "find": (["value"], _find),
        "count": (["value"], lambda values, wanted: len([value for value in values if same(value, wanted)])),
        "slice": (["whole number", "whole number?"], _slice),
        "reversed": ([], lambda values: values[::-1]),
        "join": (["string"], lambda values, separator: separator.join([text(value) for value in values])),
        "map": (["function"], lambda values, change: [change(value) for value in list(values)]),
        "filter": (["function"], lambda values, keep: [value for value in list(values) if keep(value)]),
    },
    "dict": {
        "get": (["string", "value?"], lambda entries, key, default=None: entries.get(key, default)),
        "contains": (["string"], lambda entries, key: key in entries),
        "remove": (["string"], lambda entries, key: entries.pop(key, None)),
        "keys": ([], lambda entries: list(entries)),
        "values": ([], lambda entries: list(entries.values())),
        "items": ([], lambda entries: [[key, entries[key]] for key in entries]),
    },
}


def miscount(name: str, parameters: list[str], given: int) -> str:
    """What is wrong with this number of arguments, if anything."""
    least = len([parameter for parameter in parameters if parameter[-1] not in "?*"])
    most = len(parameters)
    endless = most > 0 and parameters[-1][-1] == "*"
    if least <= given and (endless or given <= most):
        return ""
    wanted = f"{least} or more" if endless else str(most) if least == most else f"{least} to {most}"
    return f"{name} takes {wanted} argument{'' if wanted == '1' else 's'}, not {given}."


def _check(name: str, parameters: list[str], arguments: Any) -> None:
    problem = miscount(name, parameters, len(arguments))
    if problem:
        raise ValueError(problem)
    for at in range(min(len(parameters), len(arguments))):
        wanted = parameters[at].rstrip("?*")
        value = arguments[at]
        if wanted != "value" and not (type(value) is int if wanted == "whole number" else kind(value) in wanted):
            found = value if type(value) is float else a_kind(value)
            raise ValueError(f"Argument {at + 1} of {name} must be a {wanted}, not {found}.")


def built_in(name: str, *arguments: Any) -> Any:
    parameters, function = BUILT_INS[name]
    _check(name, parameters, arguments)
    return function(*arguments)


def built_in_as_value(name: str) -> Any:
    return lambda *arguments: built_in(name, *arguments)


def method(name: str, receiver: Any, *arguments: Any) -> Any:
    methods = METHODS.get(kind(receiver), {})
    if name not in methods:
        raise ValueError(f"There is no method {name} on {a_kind(receiver)}.")
    parameters, function = methods[name]
    _check(name, parameters, arguments)
    return function(receiver, *arguments)
