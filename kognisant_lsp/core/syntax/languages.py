"""The table of languages. A grammar is imported when a file first needs it."""

from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Literal

from kognisant_lsp.core.syntax import queries

WRAPPER_NAME = "Wrapper__"
"""Names what is put around a piece of code so that it parses alone. It is never a definition."""


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: str = ""
    """Without their dots, with spaces between. Like the name, they also label fences."""
    grammar: str = ""
    """The module after `tree_sitter_`, and its function if that is not `language`. Empty for none."""
    query: str = ""
    kind: Literal["code", "data", "document"] = "code"
    family: str = ""
    """Models label a fence with any language of the same family."""
    wrappers: tuple[tuple[str, str], ...] = ()
    """Lines to put above and below code that cannot stand at the top of a file. The first makes it a member."""
    opening_tag: str = ""
    """Code starts only after this."""
    has_overloads: bool = False
    has_free_functions: bool = False
    """A function that is not written as a member cannot be called by its bare name from inside a class."""
    ends_by_indentation: bool = False
    """Code that is cut short still parses."""
    parses_words: bool = False
    """A sentence parses, as a command or a value."""
    shows_use_of_imports: bool = False
    """An import is needed only if the name that it binds appears in the code."""
    has_types_in_comments: bool = False
    is_in_script_tags: bool = False


_CLASS = (f"class {WRAPPER_NAME} {{", "}")
_SCRIPT_WRAPPERS = (_CLASS, (f"const {WRAPPER_NAME} = {{", "}"))
_TYPESCRIPT = Language(
    "typescript",
    "ts mts cts",
    "typescript.language_typescript",
    queries.TYPESCRIPT,
    family="script",
    wrappers=_SCRIPT_WRAPPERS,
    has_free_functions=True,
    shows_use_of_imports=True,
)
PYTHON = Language(
    "python",
    "py pyi pyw python3",
    "python",
    queries.PYTHON,
    has_free_functions=True,
    ends_by_indentation=True,
    shows_use_of_imports=True,
)
GO = Language("go", "go golang", "go", queries.GO, shows_use_of_imports=True)
JSON = Language("json", "json jsonc ipynb", "json", queries.JSON, "data", wrappers=(("{", "}"),))
TOML = Language("toml", "toml", "toml", queries.TOML, "data", ends_by_indentation=True)
MAKE = Language("make", "mk makefile gnumakefile", ends_by_indentation=True, parses_words=True)
UNKNOWN = Language("unknown", ends_by_indentation=True, parses_words=True)
LANGUAGES = (
    PYTHON,
    _TYPESCRIPT,
    replace(_TYPESCRIPT, name="tsx", suffixes="tsx", grammar="typescript.language_tsx"),
    replace(
        _TYPESCRIPT,
        name="javascript",
        suffixes="js jsx mjs cjs",
        grammar="javascript",
        query=queries.JAVASCRIPT,
        has_types_in_comments=True,
    ),
    replace(_TYPESCRIPT, name="component", suffixes="vue svelte", is_in_script_tags=True),
    GO,
    Language("rust", "rs", "rust", queries.RUST, has_free_functions=True),
    Language("java", "java", "java", queries.JAVA, wrappers=(_CLASS,), has_overloads=True, shows_use_of_imports=True),
    Language("c", "c", "c", queries.C, family="c"),
    # A header may hold either language, and the grammar of C++ reads nearly all of C.
    Language(
        "c++",
        "cpp cc cxx h hpp hh hxx",
        "cpp",
        queries.CPP,
        family="c",
        wrappers=((_CLASS[0], "};"),),
        has_overloads=True,
    ),
    Language("c#", "cs csharp", "c_sharp", queries.C_SHARP, wrappers=(_CLASS,), has_overloads=True),
    Language("ruby", "rb rake gemspec", "ruby", queries.RUBY, parses_words=True, has_types_in_comments=True),
    Language(
        "php",
        "php",
        "php.language_php",
        queries.PHP,
        wrappers=(_CLASS,),
        opening_tag="<?php",
        has_free_functions=True,
        shows_use_of_imports=True,
        has_types_in_comments=True,
    ),
    Language(
        "lua",
        "lua",
        "lua",
        queries.LUA,
        wrappers=((f"{WRAPPER_NAME} = {{", "}"),),
        shows_use_of_imports=True,
        has_types_in_comments=True,
    ),
    Language("shell", "sh bash", "bash", queries.SHELL, parses_words=True, has_types_in_comments=True),
    JSON,
    Language("yaml", "yaml yml", "yaml", queries.YAML, "data", ends_by_indentation=True, parses_words=True),
    TOML,
    Language("markdown", "md mdx", "markdown", queries.MARKDOWN, "document"),
    Language("text", "txt rst adoc asciidoc tex latex org plaintext", kind="document"),
    MAKE,
)
_BY_LABEL = {label: each for each in LANGUAGES for label in (each.name, *each.suffixes.split())}
_BY_FILE_NAME = {"makefile": "make", "gnumakefile": "make", "rakefile": "ruby", "gemfile": "ruby", ".bashrc": "shell"}


def language_of(file_name: str) -> Language:
    path = PurePath(file_name.lower())
    return language_labelled(_BY_FILE_NAME.get(path.name) or path.suffix[1:])


def language_labelled(label: str) -> Language:
    """The language that a fence's label names."""
    return _BY_LABEL.get(label, UNKNOWN)
