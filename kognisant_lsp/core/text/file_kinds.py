"""What a file's name says of it: whether it is code, and whether it is a test."""

import re
from pathlib import PurePath

_CODE_SUFFIX = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|rb|php|lua|[ch](?:pp)?|cc|cs|swift)$", re.IGNORECASE
)
_TEST_STEM = re.compile(r"test_(.+)|(.+?)(?:[_.](?:test|spec)|Tests?)")
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "testdata"})
_SIDE_FOLDER = re.compile(r"(?:^|/)_?(?:dist|build|vendor|third_?party|examples?|docs?|bench(?:marks?)?|scripts)/")


def is_code_name(name: str | PurePath) -> bool:
    return bool(_CODE_SUFFIX.search(str(name)))


def is_test_file(path: PurePath) -> bool:
    return tested_stem(path) is not None


def tested_stem(path: PurePath) -> str | None:
    """The name of the source file that a test file is named after."""
    stem = _TEST_STEM.fullmatch(path.stem)
    return stem[1] or stem[2] if stem else None


def belongs_to_tests(name: str) -> bool:
    """Whether a file is a test or one of the tests' helpers. `name` starts at the project's folder."""
    path = PurePath(name)
    is_named_so = is_test_file(path) or path.stem in ("conftest", "test", "tests")
    return is_named_so or not _TEST_FOLDERS.isdisjoint(path.parts[:-1])


def may_hold_inline_tests(path: PurePath) -> bool:
    """Whether its language keeps tests in the same file as the code that they test."""
    return path.suffix.lower() == ".rs"


def is_beside_the_product(name: str) -> bool:
    """Whether it lies where projects keep examples, tools, build output and others' code."""
    return bool(_SIDE_FOLDER.search(name))
