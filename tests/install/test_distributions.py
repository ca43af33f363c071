import email
import tarfile
import zipfile

import pytest

from kognisant_lsp import __version__
from tests.install.conftest import ROOT, run

pytestmark = pytest.mark.xdist_group("install")
NAME = f"kognisant_lsp-{__version__}"
FOR_THE_LINTERS = {"kognisant_lsp/web/eslint.config.mjs", "kognisant_lsp/web/tsconfig.json"}


@pytest.fixture
def package_files(repository):
    listed = run("git", "--git-dir", repository, "ls-tree", "-r", "--name-only", "HEAD", "kognisant_lsp")
    return set(listed.splitlines()) - FOR_THE_LINTERS


@pytest.fixture
def wheel(built):
    with zipfile.ZipFile(built / f"{NAME}-py3-none-any.whl") as opened:
        yield opened


def test_the_wheel_holds_the_whole_package_and_nothing_else(wheel, package_files):
    about = {
        f"{NAME}.dist-info/{name}" for name in ("METADATA", "RECORD", "WHEEL", "entry_points.txt", "licenses/LICENSE")
    }
    assert set(wheel.namelist()) == package_files | about


def test_the_sdist_holds_only_what_builds_the_wheel(built, package_files):
    with tarfile.open(built / f"{NAME}.tar.gz") as sdist:
        names = {name.removeprefix(f"{NAME}/") for name in sdist.getnames()}
    assert names == package_files | {".gitignore", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}


def test_the_metadata_names_the_licence_the_pythons_and_the_extra(wheel):
    metadata = email.message_from_string(wheel.read(f"{NAME}.dist-info/METADATA").decode())
    assert [metadata[key] for key in ("License-Expression", "Requires-Python")] == ["MIT", ">=3.11"]
    assert metadata.get_all("Provides-Extra") == ["local"]
    assert metadata.get_payload() == (ROOT / "README.md").read_text("utf-8")
