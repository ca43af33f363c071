"""Where compilers, interpreters and their caches lie. In the user's own folders, a command may read only these."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from kognisant_lsp.core.workspace.folders import real_path

# Where a tool keeps a login beside its packages, only the packages are named.
_IN_CARGO = ("bin", "registry", "git", "config.toml", "config")
_IN_GOPATH = ("bin", "pkg")
_IN_GRADLE = ("caches", "wrapper", "jdks")
_PROGRAMS_IN_HOME = (
    *(".pyenv", ".rye", ".virtualenvs", ".conda/envs", ".pixi/bin", ".pixi/envs", ".local/lib", ".local/pipx"),
    *(".nvm", ".volta", ".fnm", ".nodenv", ".bun/bin", ".deno/bin", ".yarn/berry/cache", ".rustup", "sdk"),
    *(".rbenv", ".rvm", ".gem/ruby", ".sdkman", ".jdks", ".dotnet", ".nuget/packages", ".ghcup", ".opam", ".luarocks"),
    *(".asdf", ".nix-profile", ".linuxbrew", ".tool-versions", ".config/mise/config.toml", ".config/go/env"),
    *(f".local/share/{name}" for name in ("uv/python", "uv/tools", "pipx", "virtualenvs", "hatch", "pypoetry")),
    *(f".local/share/{name}" for name in ("mise", "fnm", "pnpm", "gem/ruby", "mamba/envs")),
    *(f".cache/{name}" for name in ("pypoetry/virtualenvs", "ms-playwright", "puppeteer", "Cypress", "node/corepack")),
    *("Library/Python", "Library/Caches/pypoetry/virtualenvs", "Library/Caches/ms-playwright"),
)
_PACKAGES_IN_HOME = (
    *(f".cargo/{name}" for name in _IN_CARGO),
    *(f"go/{name}" for name in _IN_GOPATH),
    *(f".gradle/{name}" for name in _IN_GRADLE),
    *(".m2/repository", ".m2/wrapper", ".cache/huggingface/hub", ".cache/deno", ".cache/pre-commit"),
)
# These tools fail on a cache that they cannot write, and do without one that is missing.
_WRITTEN_CACHES_IN_HOME = (".cache/go-build", ".cache/uv", ".cache/pip", ".cache/yarn", ".npm/_cacache", ".npm/_npx")
_VARIABLES: dict[str, tuple[str, ...]] = {
    "CARGO_HOME": _IN_CARGO,
    "GOPATH": _IN_GOPATH,
    "GRADLE_USER_HOME": _IN_GRADLE,
    **dict.fromkeys(("RUSTUP_HOME", "GOROOT", "GOMODCACHE", "JAVA_HOME", "DOTNET_ROOT", "ANDROID_HOME"), ("",)),
    **dict.fromkeys(("PYENV_ROOT", "NVM_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "PLAYWRIGHT_BROWSERS_PATH"), ("",)),
    **dict.fromkeys(("VIRTUAL_ENV", "CONDA_PREFIX", "GEM_HOME", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), ("",)),
}
_IN_A_PREFIX = ("bin", "lib", "lib64", "libexec", "include", "share")
_MARKS_OF_A_WHOLE_TOOLCHAIN = ("pyvenv.cfg", "conda-meta", "go.env", "jmods")


def packages_in(home: Path) -> list[Path]:
    return [home / name for name in _PACKAGES_IN_HOME]


def written_caches_in(home: Path) -> list[Path]:
    return [home / name for name in _WRITTEN_CACHES_IN_HOME]


def programs_in(home: Path) -> list[Path]:
    return [home / name for name in _PROGRAMS_IN_HOME]


def named_by_variables(environ: Mapping[str, str]) -> Iterator[Path]:
    for variable, names in _VARIABLES.items():
        for folder in filter(None, environ.get(variable, "").split(os.pathsep)):
            yield from (Path(folder, name) for name in names)


def program_folders(environ: Mapping[str, str]) -> list[Path]:
    """Give those on the search path, and that of the server's own Python."""
    return [*map(Path, environ.get("PATH", "").split(os.pathsep)), Path(sys.executable).parent]


def installed_with(folder: Path, *, follows_links: bool = True) -> Iterator[Path]:
    """Give a folder of programs, with what they need to run."""
    yield folder
    prefix = folder.parent
    if folder.name == ".bin":  # That of a node_modules.
        yield prefix
    if folder.name != "bin":
        return
    if any(os.path.lexists(prefix / name) for name in _MARKS_OF_A_WHOLE_TOOLCHAIN):
        yield prefix
        if (base := _base_of_environment(prefix)) and base != folder:
            yield from _beside(base)
        return
    yield from _beside(folder)
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for target in [real_path(Path(entry)) for entry in entries if follows_links and entry.is_symlink()]:
            if target.parent.name == "bin" and target.parent != folder:
                yield from installed_with(target.parent, follows_links=False)
            elif target.is_file():
                yield target


def _beside(programs: Path) -> Iterator[Path]:
    prefix = programs.parent
    if (prefix / "conda-meta").is_dir():
        yield prefix
    # Under ~/.local, `share` holds applications' data, and beside ~/bin lies anything.
    is_installed_tree = prefix.name != ".local" and (prefix / "include").is_dir()
    yield from (prefix / name for name in _IN_A_PREFIX if name != "share" or is_installed_tree)


def _base_of_environment(prefix: Path) -> Path | None:
    """Give the folder of the Python that a virtual environment was made from."""
    python = real_path(prefix / "bin" / "python")
    return python.parent if python.parent.name == "bin" and python.name.startswith(("python", "pypy")) else None
