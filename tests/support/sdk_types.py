"""Checks a JSON value against the request types of a provider's own SDK, with no unknown field allowed."""

import functools
from collections import abc
from types import UnionType
from typing import Any, Literal, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict


def mismatch(value, kind, where="body"):
    """The first place at which `value` is not a `kind`, or None."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (Any, object):
        return None
    if origin in (Union, UnionType):
        faults = [mismatch(value, option, where) for option in arguments]
        return max(faults, key=lambda fault: fault.count(".")) if all(faults) else None
    if origin is Literal:
        fits = value in arguments
    elif is_typeddict(kind):
        return _mismatch_in_fields(value, kind, where) if isinstance(value, dict) else f"{where}: not an object"
    elif origin is dict:
        fits = isinstance(value, dict)
    elif origin in (list, abc.Iterable, abc.Sequence) and isinstance(value, list):
        return next(filter(None, (mismatch(item, arguments[0], f"{where}.{n}") for n, item in enumerate(value))), None)
    else:
        fits = type(value) is kind or (kind is float and type(value) is int)
    return None if fits else f"{where}: invalid value"


@functools.cache
def _fields(kind):
    marked = get_type_hints(kind, include_extras=True)
    return get_type_hints(kind), {name for name, hint in marked.items() if get_origin(hint) is Required}


def _mismatch_in_fields(value, kind, where):
    fields, required = _fields(kind)
    if odd := (value.keys() - fields.keys()) | (required - value.keys()):
        return f"{where}: unknown or missing fields {sorted(odd)}"
    return next(filter(None, (mismatch(item, fields[name], f"{where}.{name}") for name, item in value.items())), None)
