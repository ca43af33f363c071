"""A task, as one TOML file describes it."""

import hashlib
import tomllib
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from benchmarks.quality.errors import BenchmarkError


def _inside_project(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError(f"{path} is outside the project")
    return path


ProjectPath = Annotated[str, AfterValidator(_inside_project)]


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    path: ProjectPath
    old: str | None = None
    """Text that occurs once in the file. Without it, `new` is appended."""
    new: str


class Task(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1]
    name: str
    kind: str
    title: str
    request: str
    about_failing_tests: bool = False
    hand_over: list[str]
    files: dict[ProjectPath, str]
    hidden: dict[ProjectPath, str] = Field(min_length=1)
    solution: list[Edit]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if missing := [path for path in self.hand_over if path not in self.files]:
            raise ValueError(f"hand_over names {missing[0]}, which is not in files")
        self.solved_files()
        return self

    def solved_files(self) -> dict[str, str]:
        files = dict(self.files)
        for edit in self.solution:
            text = files.get(edit.path, "")
            if edit.old is not None and text.count(edit.old) != 1:
                raise ValueError(f"the solution needs {edit.old!r} exactly once in {edit.path}")
            files[edit.path] = text + edit.new if edit.old is None else text.replace(edit.old, edit.new)
        return files

    def digest(self) -> str:
        """Changes with anything that an agent sees or is judged by."""
        seen = self.model_dump_json(include={"request", "about_failing_tests", "hand_over", "files", "hidden"})
        return hashlib.sha256(seen.encode()).hexdigest()[:12]


def load_tasks(folder: Path, names: list[str]) -> list[Task]:
    """The tasks called `names`, or all of them."""
    paths = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    if not paths:
        raise BenchmarkError(f"There are no tasks in {folder}.")
    if unknown := [name for name in names if name not in paths]:
        raise BenchmarkError(f"There is no task named {unknown[0]} in {folder}.")
    return [_load(path) for name, path in paths.items() if not names or name in names]


def _load(path: Path) -> Task:
    try:
        return Task.model_validate({**tomllib.loads(path.read_text("utf-8-sig")), "name": path.stem})
    except ValueError as error:
        raise BenchmarkError(f"{path} is not a task: {error}") from error


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
