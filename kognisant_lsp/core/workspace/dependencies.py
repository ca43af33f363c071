"""Where the sources of a project's dependencies lie. A model may read them, as a confined command may."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.workspace.branch import repository_root
from kognisant_lsp.core.workspace.execution.toolchains import programs_in
from kognisant_lsp.core.workspace.execution.visibility import user_home
from kognisant_lsp.core.workspace.folders import Folders, real_path

_PACKAGE_FOLDERS = {"node_modules", "site-packages", "dist-packages", "gems", "rustlib", "vendor"}
_SYSTEM_FOLDERS = ("/usr", "/opt", "/nix/store", "/Library/Frameworks")


@dataclass(frozen=True)
class Dependencies:
    """It blocks on the disk."""

    folders: Folders
    environ: Mapping[str, str]

    def hold(self, path: Path) -> bool:
        """Whether a real path is part of an installed package, inside the workspace or outside."""
        if any(map(path.is_relative_to, self._source_caches())):
            return True
        below = (path.relative_to(each).parts for each in self._installations() if path.is_relative_to(each))
        return any(not _PACKAGE_FOLDERS.isdisjoint(parts) for parts in below)

    def places(self, kinds: Collection[str]) -> list[Path]:
        """Give the folders of packages that a project of these kinds has."""
        root, found = self.folders.first, []
        bases = dict.fromkeys([root, repository_root(root) or root])
        environments = [*self._named("VIRTUAL_ENV", "CONDA_PREFIX"), *(b / n for b in bases for n in (".venv", "venv"))]
        if "Python" in kinds:
            patterns = ("lib/*/site-packages", "Lib/site-packages")
            found += [each for prefix in environments for pattern in patterns for each in prefix.glob(pattern)][:1]
        found += [base / "node_modules" for base in bases if "Node" in kinds]
        found += [path for path, kind in self._source_caches().items() if kind in kinds]
        return [path for path in found if path.is_dir()]

    def _source_caches(self) -> dict[Path, str]:
        home = user_home(self.environ)
        cargo = next(self._named("CARGO_HOME"), home / ".cargo")
        modules = next(self._named("GOMODCACHE"), next(self._named("GOPATH"), home / "go") / "pkg" / "mod")
        caches = {cargo / "registry" / "src": "Rust", cargo / "git" / "checkouts": "Rust", modules: "Go"}
        return {real_path(path): kind for path, kind in caches.items()}

    def _installations(self) -> list[Path]:
        home = user_home(self.environ)
        tops = [top for top in map(repository_root, self.folders.roots) if top and not home.is_relative_to(top)]
        named = self._named("VIRTUAL_ENV", "CONDA_PREFIX", "GEM_HOME", "RUSTUP_HOME", "PYENV_ROOT")
        return [*self.folders.roots, *tops, *named, *programs_in(home), *map(Path, _SYSTEM_FOLDERS)]

    def _named(self, *variables: str) -> Iterator[Path]:
        values = (self.environ.get(name, "").split(os.pathsep)[0] for name in variables)
        return (real_path(Path(value)) for value in values if value)
