"""bubblewrap, with the draft laid over the project at its own path. The project itself is never written."""

import contextlib
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from kognisant_lsp.core.workspace.execution.process import Launch
from kognisant_lsp.core.workspace.execution.stage import Overrides, Writes, entries_of, write_override
from kognisant_lsp.core.workspace.folders import real_path
from kognisant_lsp.core.workspace.secrets_index import SecretsIndex
from kognisant_lsp.core.workspace.walking import ALWAYS_IGNORED

_KEYS_IN_HOME = (
    *(".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".password-store", ".config/gcloud", ".config/gh"),
    *(".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".cargo/credentials.toml"),
    *(".local/share/keyrings", ".cache/huggingface/token"),
)
_CACHES_IN_HOME = (".cache", ".npm", ".cargo", ".gradle", ".m2", "go/pkg")
_ISOLATION = (
    *("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    # Fresh, because a read-only socket can still be connected to.
    *("--tmpfs", "/tmp", "--tmpfs", "/run", "--setenv", "TMPDIR", "/tmp"),
)
_NETWORK = ("--share-net", "--ro-bind-try", "/run/systemd/resolve", "/run/systemd/resolve")
_PROBE_SECONDS = 10


def why_no_sandbox(roots: Sequence[Path], home: Path, environ: Mapping[str, str]) -> str | None:
    """Found by trying: it needs user namespaces, overlays and bubblewrap 0.11."""
    if sys.platform != "linux":
        return "this is not Linux"
    if shutil.which("bwrap", path=environ.get("PATH")) is None:
        return "bubblewrap is not installed"
    sandbox = Sandbox(roots, home, SecretsIndex(), network=False)
    try:
        launch = sandbox.set_up({roots[0] / ".kognisant-probe": None}, "", environ)
        arguments = [*launch.wrapper, "true"]
        done = subprocess.run(
            arguments, env=environ, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    finally:
        sandbox.tear_down()
    return (done.stderr.decode(errors="replace").strip() or "bubblewrap failed") if done.returncode else None


class Sandbox:
    """For one command."""

    def __init__(self, roots: Sequence[Path], home: Path, secrets: SecretsIndex, *, network: bool) -> None:
        self._roots = roots
        self._home = real_path(home)
        self._secrets = secrets
        self._network = network
        self._scratch: Path | None = None

    def set_up(self, overrides: Overrides, command: str, environ: Mapping[str, str]) -> Launch:
        # Not under /tmp, which may lack the extended attributes that an overlay needs.
        self._home.mkdir(parents=True, exist_ok=True)
        self._scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=self._home))
        wrapper = ["bwrap", *_ISOLATION, *(_NETWORK if self._network else ())]
        user = Path(environ.get("HOME") or Path.home())
        for cache in (real_path(user / name) for name in _CACHES_IN_HOME):
            if cache.is_dir():
                wrapper += ["--overlay-src", str(cache), "--tmp-overlay", str(cache)]
        for number, root in enumerate(self._roots):
            wrapper += self._overlay(root, self._scratch / str(number), overrides)
        hidden = [self._home, *(user / name for name in _KEYS_IN_HOME)]
        hidden += [path for root in self._roots for path in self._secrets.find(root)]
        wrapper += [*self._masks(hidden), "--chdir", str(self._roots[0])]
        return Launch(command, self._roots[0], environ, wrapper)

    def writes(self) -> Writes:
        writes = Writes()
        for number, root in enumerate(self._roots):
            if self._scratch:
                _read_upper_layer(self._scratch / str(number) / "upper", root, writes)
        return writes

    def in_project_terms(self, output: str) -> str:
        return output

    def tear_down(self) -> None:
        if self._scratch:
            for work in self._scratch.glob("*/work/work"):  # The kernel leaves it with no permissions.
                with contextlib.suppress(OSError):
                    work.chmod(0o700)
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _overlay(self, root: Path, folder: Path, overrides: Overrides) -> list[str]:
        if sys.platform != "linux":
            raise NotImplementedError
        draft, upper, work = (folder / name for name in ("draft", "upper", "work"))
        for each in (draft, upper, work):
            each.mkdir(parents=True)
        for path, lines in overrides.items():
            if path.is_relative_to(root):
                target = draft / path.relative_to(root)
                if lines is None:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    os.mknod(target, stat.S_IFCHR, 0)  # How an overlay says that a file is gone.
                else:
                    write_override(path, lines, target)
        return ["--overlay-src", str(root), "--overlay-src", str(draft), "--overlay", str(upper), str(work), str(root)]

    def _masks(self, paths: Sequence[Path]) -> Iterator[str]:
        assert self._scratch
        (empty := self._scratch / "empty").touch()
        masked: list[Path] = []
        for path in sorted({*map(real_path, paths)}):
            if any(map(path.is_relative_to, masked)) or any(root.is_relative_to(path) for root in self._roots):
                continue
            if path.is_dir():
                masked.append(path)
                yield from ("--tmpfs", str(path))
            elif path.exists():
                yield from ("--ro-bind", str(empty), str(path))


def _read_upper_layer(upper: Path, root: Path, writes: Writes) -> None:
    if sys.platform != "linux":
        raise NotImplementedError
    waiting = [upper]
    while waiting:
        for entry in entries_of(waiting.pop()):
            path = root / Path(entry.path).relative_to(upper)
            if entry.name in ALWAYS_IGNORED and entry.name != ".kognisant":  # Not worth reading: it is dropped.
                writes.written[path] = Path(entry.path)
            elif entry.is_dir(follow_symlinks=False):
                waiting.append(Path(entry.path))
                if "user.overlay.opaque" in os.listxattr(entry.path):  # Removed, then made again.
                    writes.removed.add(path)
            elif stat.S_ISCHR(entry.stat(follow_symlinks=False).st_mode):
                writes.removed.add(path)
            else:
                writes.written[path] = Path(entry.path)
