"""What the system prompt says of the workspace. It blocks on the disk."""

import platform
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.wording import encodable, listed, one_line
from kognisant_lsp.core.context.usual_check import usual_check
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.workspace.branch import current_branch
from kognisant_lsp.core.workspace.dependencies import Dependencies
from kognisant_lsp.core.workspace.execution.environment import virtual_environment
from kognisant_lsp.core.workspace.git_status import changed_files
from kognisant_lsp.core.workspace.visible_files import VisibleFiles

_PROJECT_TYPES = {
    "pyproject.toml": "Python",
    "setup.py": "Python",
    "requirements.txt": "Python",
    "package.json": "Node",
    "Cargo.toml": "Rust",
    "go.mod": "Go",
    "pom.xml": "Java",
    "build.gradle": "Java",
    "Gemfile": "Ruby",
    "composer.json": "PHP",
    "CMakeLists.txt": "CMake",
}
_MOST_CHANGES_NAMED = 20


def environment(services: Services, settings: Settings, *, is_full_profile: bool) -> str:
    first, *others = services.folders.roots
    kinds = dict.fromkeys(kind for name, kind in _PROJECT_TYPES.items() if (first / name).exists())
    workspace = f"Workspace: {first} ({', '.join(kinds)})" if kinds else f"Workspace: {first}"
    lines = [", also ".join([workspace, *map(str, others)]), f"Date: {services.clock.now():%Y-%m-%d, UTC%z}"]
    if sys.platform == "win32":
        lines.append("Shell: cmd.exe")
    if is_full_profile:
        lines += [*_toolchain(services, settings, kinds), *_repository(first)]
    return encodable("\n".join(lines))


def _toolchain(services: Services, settings: Settings, kinds: Collection[str]) -> Iterator[str]:
    folders = services.folders
    yield f"Platform: {platform.system().replace('Darwin', 'macOS')} {platform.machine()}"
    if found := services.environ.get("VIRTUAL_ENV") or virtual_environment([folders.first]):
        yield f"Python environment, active in commands: {folders.name(Path(found))}"
    if places := Dependencies(folders, services.environ).places(kinds):
        yield f"Dependencies, which you can read and search: {', '.join(map(folders.name, places))}"
    if settings.check_command:
        yield f"Test command, which also runs on your draft when you finish: {settings.check_command}"
    elif command := usual_check(folders.first):
        yield f"Likely test command: {command}"


def _repository(root: Path) -> Iterator[str]:
    if (changes := changed_files(root)) is None:
        return
    visible = VisibleFiles(root)
    rows = [one_line(f"{state} {name}") for state, name in changes if visible.shows(name)]
    yield f"Git branch: {current_branch(root) or 'none (detached)'}"
    yield f"Git status when this conversation began: {listed(rows, _MOST_CHANGES_NAMED) or 'clean'}"
