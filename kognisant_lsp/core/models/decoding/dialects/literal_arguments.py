"""Reads arguments that are nearly JSON: Gemma's `{key:<|"|>text<|"|>}`, and Llama's `(key='text')`."""

import ast
import json
import re
import warnings
from typing import Any

from kognisant_lsp.core.models.decoding.loose_json import parse

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<fence><\|"\|>|<escape>)(?P<raw>.*?)(?P=fence)
      | (?P<quoted>(?P<quote>\"\"\"|'''|"|')(?:\\.|[^\\])*?(?P=quote))
      | (?P<key>[\w$.-]+)(?=\s*[:=])
      | (?P<word>[\w.+-]+|[][{}(),:=])
    )""",
    re.DOTALL | re.VERBOSE,
)
_IN_JSON = {"(": "{", ")": "}", "=": ":", "True": "true", "False": "false", "None": "null"}


def read_literal_arguments(text: str, position: int) -> tuple[Any, int] | None:
    """The value in the brackets at `position` and where they close, or None if they do not."""
    words: list[str] = []
    depth = 0
    while token := _TOKEN.match(text, position):
        position = token.end()
        if token["word"] is None:
            value = _unquoted(token["quoted"]) if token["quoted"] else token["key"] or token["raw"]
            if value is None:
                return None
            words.append(json.dumps(value))
            continue
        word = _IN_JSON.get(token["word"], token["word"])
        if word in ("}", "]") and words[-1:] == [","]:
            words.pop()
        words.append(word)
        depth += (word in ("{", "[")) - (word in ("}", "]"))
        if not depth:
            return parse(" ".join(words)), position
    return None


def _unquoted(quoted: str) -> str | None:
    if isinstance(value := parse(quoted), str):
        return value
    try:
        with warnings.catch_warnings(action="ignore"):  # Python keeps an unknown escape such as \d, and warns.
            return str(ast.literal_eval(quoted))
    except (SyntaxError, ValueError):
        return None
