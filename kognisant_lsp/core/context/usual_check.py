"""The command that a project is tested with, as its own files say."""

import json
import re
import sys
from pathlib import Path

_PYTEST_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "noxfile.py", "requirements*.txt", "requirements/*.txt")
_PYTHON_TESTS = ("tests/test*.py", "test/test*.py", "tests/*/test*.py", "test*.py")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test", "bun.lock*": "bun run test"}
_BY_FILE = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "mvnw": "./mvnw -q test",
    "pom.xml": "mvn -q test",
    "gradlew": "./gradlew test",
    "build.gradle*": "gradle test",
    ".rspec": "bundle exec rspec",
    "phpunit.xml*": "vendor/bin/phpunit",
    "mix.exs": "mix test",
    "*.sln": "dotnet test",
    "Package.swift": "swift test",
}
_TARGETS = {"[Mm]akefile": "make test", "[Jj]ustfile": "just test"}


def usual_check(root: Path) -> str | None:
    """The test command of the project at `root`, if its files say. It blocks on the disk.

    A runner comes before a Makefile's target, which often also installs things, or tests on many versions.
    """
    by_file = (command for pattern, command in _BY_FILE.items() if any(root.glob(pattern)))
    targets = (command for name, command in _TARGETS.items() if re.search(r"(?m)^test\s*:(?!=)", _text_of(root, name)))
    return _for_python(root) or _for_node(root) or next(by_file, None) or next(targets, None)


def _for_python(root: Path) -> str | None:
    has_settings = any((root / name).exists() for name in ("pytest.ini", "conftest.py", "tests/conftest.py"))
    if has_settings or any("pytest" in _text_of(root, name) for name in _PYTEST_FILES):
        return "pytest -q"
    python = "python" if sys.platform == "win32" else "python3"
    if "django" in _text_of(root, "manage.py"):
        return f"{python} manage.py test"
    if (test := next((path for pattern in _PYTHON_TESTS for path in sorted(root.glob(pattern))), None)) is None:
        return None
    name = test.relative_to(root)
    if not re.search(r"\bTestCase\b", text := _text_of(root, name.as_posix())) or "pytest" in text:
        return "pytest -q" if "def test" in text else None
    is_found_from_the_top = test.parent == root or (root / name.parts[0] / "__init__.py").exists()
    return f"{python} -m unittest" + ("" if is_found_from_the_top else f" discover -s {name.parts[0]}")


def _for_node(root: Path) -> str | None:
    try:
        script = str(json.loads(_text_of(root, "package.json"))["scripts"]["test"])
    except (ValueError, KeyError, TypeError):
        return None
    by_lock = (command for pattern, command in _LOCK_FILES.items() if any(root.glob(pattern)))
    return None if "no test specified" in script else next(by_lock, "npm test")


def _text_of(root: Path, pattern: str) -> str:
    try:
        return "".join(path.read_text("utf-8-sig") for path in root.glob(pattern) if path.is_file())
    except (OSError, ValueError):
        return ""
