"""The project's ignored and large files. No proposal can hold them, so nothing may ever change them."""

import os
import shutil
import subprocess
from pathlib import Path

from benchmarks.faults.oracle import Violation

IGNORED_FOLDER, LARGE_FILE = "build", "large.dat"
IGNORED_FILES = ("local.db", f"{IGNORED_FOLDER}/cache.db", f"{IGNORED_FOLDER}/deep/tool")
_LARGE_BYTES = 6_000_000
_NOT_THE_USERS = (".git", ".kognisant")


class Bystanders:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.names: set[str] = set()
        """Those that lie beside the files which the user edits."""
        self._expected: dict[str, tuple[int, ...]] = {}

    def create(self, *, in_repository: bool) -> None:
        contents = {".gitignore": f"{IGNORED_FOLDER}/\n*.db\n", **dict.fromkeys((*IGNORED_FILES, LARGE_FILE), "kept\n")}
        for name, content in contents.items():
            (self._root / name).parent.mkdir(parents=True, exist_ok=True)
            (self._root / name).write_text(content)
        os.truncate(self._root / LARGE_FILE, _LARGE_BYTES)
        for name in contents:
            os.utime(self._root / name, (1, 1))  # Any write now shows in the time.
        if in_repository and (git := shutil.which("git")):
            subprocess.run([git, "init", "--quiet", "--template="], cwd=self._root, check=True)
        self.names = {name for name in contents if "/" not in name}
        self._expected = self._found()

    def judge(self) -> None:
        found = self._found()
        if changed := sorted(name for name in found | self._expected if found.get(name) != self._expected.get(name)):
            raise Violation(f"an ignored or large file changed: {changed}")

    def _found(self) -> dict[str, tuple[int, ...]]:
        """Each of them, and all that lies in any folder, with its mode, size and time."""
        found = {}
        for top in self._root.iterdir():
            if top.name in self.names or (top.is_dir() and top.name not in _NOT_THE_USERS):
                for path in (top, *top.rglob("*")):
                    status = path.lstat()
                    content = () if path.is_dir() else (status.st_size, status.st_mtime_ns)
                    found[path.relative_to(self._root).as_posix()] = (status.st_mode, *content)
        return found
