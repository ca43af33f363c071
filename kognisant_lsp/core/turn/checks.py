"""Running the project's check on a draft before it is proposed."""

import asyncio
import contextlib
import re
import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import ToolEvent, ToolState
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.wording import duration, one_line, without_middle
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.usual_check import usual_check
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.storage.files import warning_if_unsaved
from kognisant_lsp.core.text.suite_results import SuiteResult, read_suite_result
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.shell.live_output import newest_line
from kognisant_lsp.core.turn.shell.permission import may_run_on_draft
from kognisant_lsp.core.turn.shell.report import command_spec, verdict
from kognisant_lsp.core.workspace.check import Check, digests_of_others, digests_of_texts
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.edits_to_tests import changes_tests
from kognisant_lsp.core.workspace.execution.chosen_tests import ChosenTests, prepare
from kognisant_lsp.core.workspace.execution.process import Ended
from kognisant_lsp.core.workspace.execution.runner import CommandResult

MOST_OUTPUT_BYTES = 600_000
"""A runner that lists every test may name its one failure anywhere among them."""
_NEVER_FINISHED = (None, 126, 127, 9009)
"""It was stopped, or a shell says that it is no program or was not found."""
_RECORDING_SECONDS, _SPARE_SECONDS = 30, 5
_SHOWN_FROM_START, _SHOWN_FROM_END = 666, 1334
# Times, addresses and line numbers differ between two runs that fail the same way.
_INCIDENTAL = re.compile(r"0x[0-9a-f]+|[\d.]+ ?m?s\b|(?<=:)\d+|(?<=line )\d+")


@dataclass(frozen=True)
class CheckResult:
    check: Check
    whole_output: str
    broke_it: bool = False
    """The check passes without the draft."""
    suite: SuiteResult = field(default_factory=SuiteResult)
    seconds: float = 0

    @property
    def output(self) -> str:
        return without_middle(self.whole_output, _SHOWN_FROM_START, _SHOWN_FROM_END)

    @property
    def for_model(self) -> str:
        told = prompts.CHECK_FAILED.format(command=self.check.command, output=fenced(self.output))
        return told + prompts.CHECK_FAILED_BEFORE if self.check.failed_before else told


class Checker:
    """Runs one command for one turn. The run without the draft is made once."""

    def __init__(self, setup: TurnSetup, command: str) -> None:
        self._setup = setup
        self.command = command
        self._without_draft: Ended | None = None

    async def check(
        self, draft: Draft, first: ChosenTests | None = None, *, is_quiet: bool = False
    ) -> CheckResult | None:
        """Run it on `draft`. Gives None if the user declines it, or it cannot be started.

        If all the tests of `first` still fail, their result stands for the whole. A run that `is_quiet` gets no box.
        """
        setup = self._setup
        try:
            if not await self.may_run():
                return None
            await setup.processes.stop_all()  # One could hold the check's port, or serve it an older draft.
            roots, drafted = setup.services.folders.roots, draft.drafted_paths()
            texts = await asyncio.to_thread(digests_of_texts, draft, roots)
            others = await asyncio.to_thread(digests_of_others, roots, texts)
            edits_tests = await asyncio.to_thread(changes_tests, draft, setup.services.buffers, setup.services.folders)
            of_some = await self._still_failing(draft, first, is_quiet=is_quiet) if first else None
            started = setup.services.clock.monotonic()
            result, suite = of_some or (await self._run(draft, None if is_quiet else "Check"), None)
            ended, seconds = result.ended, setup.services.clock.monotonic() - started
            if not drafted:
                self._without_draft = ended
            if ended.exit_code != 0 and self._without_draft is None:
                self._without_draft = (await self._run(Draft(setup.services.buffers), "Check without the draft:")).ended
        except Refusal as refusal:
            setup.events.notice("warning", f"The check did not run. {refusal}")
            return None
        before = self._without_draft if ended.exit_code != 0 else None
        failed_before = before is not None and await asyncio.to_thread(lambda: _essence(before) == _essence(ended))
        check = Check(self.command, ended.exit_code == 0, texts, failed_before, edits_tests, doubt_of(result), others)
        if suite is None:
            suite = SuiteResult() if check.passed else await asyncio.to_thread(suite_result_of, ended)
        broke_it = before is not None and before.exit_code == 0
        return CheckResult(check, ended.output or f"[{verdict(ended)}]", broke_it, suite, seconds)

    async def may_run(self) -> bool:
        return await may_run_on_draft(self._setup.services, self._setup.approvals, self.command, is_check=True)

    @contextlib.asynccontextmanager
    async def run_of(
        self, draft: Draft, tests: ChosenTests, verb: str | None
    ) -> AsyncIterator[tuple[CommandResult, Path]]:
        """Run only some tests, once `may_run` has agreed. Gives the result, and the folder with what was recorded."""
        services = self._setup.services
        async with services.runner.exchange_folder(self._setup.settings) as folder:
            command, variables = await asyncio.to_thread(prepare, tests, self.command, folder, services.environ)
            most = self._setup.settings.check_seconds
            if tests.records or verb is None:  # One of the many quiet samples may loop for ever.
                most = min(most, _RECORDING_SECONDS if tests.records else _SPARE_SECONDS + 2 * tests.seconds_of_all)
            changes = {"command": command, "variables": variables, "exchange": folder, "seconds": most}
            yield await self._run(draft, verb, only_records=tests.records, **changes), folder

    async def _still_failing(
        self, draft: Draft, tests: ChosenTests, *, is_quiet: bool
    ) -> tuple[CommandResult, SuiteResult] | None:
        """Run only `tests`, and give that run and the whole suite's verdict, or None if the whole check must run."""
        async with self.run_of(draft, tests, None if is_quiet else "Check the failing tests:") as (result, _):
            suite = await asyncio.to_thread(suite_result_of, result.ended)
        # Our own variables could be what broke the run, so only one of many quiet samples is given up for that.
        is_broken = is_quiet and bool(result.ended.stopped_for or not suite.has_loaded_all)
        mends_none = set(tests.result.newly_failing(suite)).isdisjoint(tests.names)
        if result.ended.exit_code == 0 or not (is_broken or mends_none):
            return None
        # Fewer tests ran, so fewer failures are no progress.
        return result, suite if suite.is_worse_than(tests.result) else tests.result

    async def _run(
        self, draft: Draft, verb: str | None, *, only_records: bool = False, **changes: Any
    ) -> CommandResult:
        setup, box = self._setup, secrets.token_hex(5)
        started = setup.services.clock.monotonic()

        def show(detail: str, state: ToolState = "running", output: str | None = None) -> None:
            if verb is None:
                return
            title, detail = one_line(f"{verb} {self.command}"), one_line(detail)
            setup.events.emit(
                ToolEvent(call_id=box, name="check", state=state, title=title, detail=detail, output=output)
            )

        def show_output(output: str) -> None:
            show(newest_line(output), output=output)

        show("")
        spec = command_spec(
            setup.services, setup.settings, self.command, setup.settings.check_seconds, MOST_OUTPUT_BYTES, show_output
        )
        try:
            result = await setup.services.runner.run_on_draft(replace(spec, **changes), draft, keeps_writes=False)
        except BaseException:
            show("stopped", "failed")
            raise
        took = duration(setup.services.clock.monotonic() - started)
        if only_records and result.ended.exit_code is not None:  # The tests were bound to fail.
            show(took, "done")
        else:
            show(f"{took} | {verdict(result.ended)}", "done" if result.ended.exit_code == 0 else "failed")
        return result


async def report_check(setup: TurnSetup, result: CheckResult | None) -> None:
    """Tell the user of a check that fails on the turn's edits or, once in a project, that none is set."""
    if result and not result.check.passed:
        also = ", as it does without it" if result.check.failed_before else ""
        setup.services.reporter.log(f"{result.check.command} failed", result.output)
        setup.events.notice("warning", f"The check fails on this proposal{also}; /log has its output.")
    elif setup.draft.files and setup.is_users_own and not (result or setup.settings.check_command):
        with warning_if_unsaved(setup.events.could_not_save):
            if command := await asyncio.to_thread(_first_offer, setup.services):
                advice = f'To test a proposal before you accept it: /check, or set check_command = "{command}".'
                setup.events.notice("info", advice)


def suite_result_of(ended: Ended) -> SuiteResult:
    suite = read_suite_result(ended.output)
    if ended.exit_code is not None and ended.exit_code in _NEVER_FINISHED and not (suite.has_run or suite.start_fault):
        return replace(suite, start_fault=newest_line(ended.output) or verdict(ended))
    return suite


def _first_offer(services: Services) -> str | None:
    if "check" in services.stores.permits.all("offers") or not (command := usual_check(services.folders.first)):
        return None
    services.stores.permits.add("offers", "check")
    return command


def doubt_of(result: CommandResult) -> str | None:
    if result.ended.exit_code in _NEVER_FINISHED:
        return f"it could not run to its end ({verdict(result.ended)})"
    return result.doubt


def _essence(ended: Ended) -> tuple[int | None, str]:
    return ended.exit_code, _INCIDENTAL.sub("", ended.output)
