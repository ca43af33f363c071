"""What the language's values are, how they print, and what its operators do with them."""

import json
import time
from typing import Any

MAX_NUMBER = 1e308
MAX_ITEMS = 200_000
MAX_VALUE_DEPTH = 50
MAX_SENT_CHARACTERS = 1_000_000

_KINDS = {str: "string", int: "number", float: "number", bool: "boolean", list: "list", dict: "dict"}
_computing = {"seconds": 0.0}


def kind(value: Any) -> str:
    return "null" if value is None else _KINDS.get(type(value), "function")


def a_kind(value: Any) -> str:
    return "null" if value is None else "a " + kind(value)


def bounded(number: Any) -> Any:
    if not -MAX_NUMBER <= number <= MAX_NUMBER:
        raise ValueError("The number is too large.")
    return number


def as_json(value: Any) -> str:
    """The value as JSON. It is measured first: a few lists that hold each other twice would print without end."""
    level = [value]
    count = 0
    for _ in range(MAX_VALUE_DEPTH + 1):
        below: list[Any] = []
        for item in level:
            found = kind(item)
            if found == "function":
                raise ValueError("A function cannot be printed or handed over. Call it with ().")
            if found == "number":
                bounded(item)
            if found == "list" or found == "dict":
                count += len(item)
                if count > MAX_ITEMS:
                    raise ValueError(f"The value holds more than {MAX_ITEMS:,} items.")
                below.extend(item if found == "list" else item.values())
        if not below:
            return json.dumps(value, ensure_ascii=False)
        level = below
    raise ValueError(f"The value holds itself, or nests more than {MAX_VALUE_DEPTH} deep.")


def sendable(value: Any) -> str:
    encoded = as_json(value)
    if len(encoded) > MAX_SENT_CHARACTERS:
        raise ValueError(f"The value is too large to hand over: the limit is {MAX_SENT_CHARACTERS:,} characters.")
    return encoded


def text(value: Any) -> str:
    return value if type(value) is str else as_json(value)


def quoted(value: str) -> str:
    return as_json(value if len(value) <= 60 else value[:60] + "…")


def add(left: Any, right: Any) -> Any:
    kinds = (kind(left), kind(right))
    if kinds == ("number", "number"):
        return bounded(left + right)
    if kinds == ("list", "list") or kinds == ("string", "string"):
        return left + right
    if "string" in kinds and ("number" in kinds or "boolean" in kinds):
        return text(left) + text(right)
    advice = " For its text, use str()." if "string" in kinds else ""
    raise ValueError(f"Cannot add {a_kind(left)} and {a_kind(right)}.{advice}")


def calculate(sign: str, left: Any, right: Any) -> Any:
    if sign == "*" and type(left) is str and type(right) is int:
        return left * right
    if kind(left) != "number" or kind(right) != "number":
        raise ValueError(f"{sign} needs two numbers, not {a_kind(left)} and {a_kind(right)}.")
    if sign == "-":
        return bounded(left - right)
    if sign == "*":
        return bounded(left * right)
    if right == 0:
        raise ValueError("Division by zero.")
    return bounded(left / right if sign == "/" else left % right)


def negative(value: Any) -> Any:
    if kind(value) != "number":
        raise ValueError(f"- needs a number, not {a_kind(value)}.")
    return -value


def same(left: Any, right: Any) -> bool:
    """Whether two values are equal. It is Python's ==, except that true is not 1."""
    if left != right or kind(left) != kind(right):
        return False
    if type(left) is list:
        return all(same(left[at], right[at]) for at in range(len(left)))
    return type(left) is not dict or all(same(left[key], right[key]) for key in left)


def comparable(values: list[Any]) -> list[Any]:
    for value in values:
        if kind(value) != kind(values[0]) or kind(value) not in ("number", "string"):
            raise ValueError(f"Cannot order {a_kind(values[0])} and {a_kind(value)}: only numbers, or only strings.")
    return values


def compare(sign: str, left: Any, right: Any) -> Any:
    if sign == "==" or sign == "!=":
        return same(left, right) == (sign == "==")
    if kind(left) != kind(right) or kind(left) not in ("number", "string"):
        raise ValueError(f"{sign} needs two numbers or two strings, not {a_kind(left)} and {a_kind(right)}.")
    if left == right:
        return sign == "<=" or sign == ">="
    return left < right if sign[0] == "<" else left > right


def dict_key(key: Any) -> Any:
    if type(key) is not str:
        raise ValueError(f"A dict's key is a string, not {a_kind(key)}.")
    return key


def make_dict(flat: list[Any]) -> dict[str, Any]:
    return {dict_key(flat[at]): flat[at + 1] for at in range(0, len(flat), 2)}


def index(holder: Any, key: Any) -> Any:
    if type(holder) is dict:
        if dict_key(key) not in holder:
            raise ValueError(f"The dict has no key {quoted(key)}. If it may be missing, use .get().")
    elif type(holder) is not list and type(holder) is not str:
        raise ValueError(f"Cannot look into {a_kind(holder)} with [].")
    elif type(key) is not int:
        raise ValueError(f"An index is a whole number, not {key if type(key) is float else a_kind(key)}.")
    elif not -len(holder) <= key < len(holder):
        raise ValueError(f"Index {key} is outside {a_kind(holder)} of length {len(holder)}.")
    return holder[key]


def store(holder: Any, key: Any, value: Any) -> None:
    if type(holder) is dict:
        dict_key(key)
    elif type(holder) is list:
        index(holder, key)
    else:
        raise ValueError(f"Only a list or a dict can be changed, not {a_kind(holder)}.")
    holder[key] = value


def each(values: Any) -> list[Any]:
    """The items that a `for` loop visits. They are a copy, so that the loop may change the original."""
    if kind(values) not in ("list", "dict", "string"):
        raise ValueError(f"for needs a list, a dict or a string, not {a_kind(values)}.")
    return list(values)


def callee(value: Any) -> Any:
    if kind(value) != "function":
        raise ValueError(f"Only a function can be called, not {a_kind(value)}.")
    return value


def check_time() -> None:
    """Raise TimeoutError once the run has computed for too long.

    Monty's own limit, which comes a little later, names no line.
    """
    if time.process_time() > _computing["seconds"]:
        raise TimeoutError


def start(pipeline: Any, seconds: float) -> Any:
    """Run a pipeline, and give its result as JSON. Its `return` makes the JSON, so that an error names that line."""
    _computing["seconds"] = seconds
    return pipeline() or "null"
