"""The same slips, made about one function or method of each language."""

import textwrap
from dataclasses import dataclass

import pytest

from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.turns import Contract
from kognisant_lsp.core.syntax.outcomes import Refused
from tests.core.syntax.helpers import PROSE, UNCHANGED, Change, check


@dataclass(frozen=True)
class Sample:
    above: str
    function: str
    """With NAME for its name, and VALUE for what a reply changes."""
    below: str = ""
    comment: str = "// Doc."

    def named(self, name, value="11"):
        return self.function.replace("NAME", name).replace("VALUE", value)

    @property
    def file(self):
        return f"{self.above}«{self.named('first')}»\n{self.named('second', '22')}{self.below}"

    @property
    def both_selected(self):
        return f"{self.above}«{self.named('first')}\n{self.named('second', '22')}»{self.below}"


SCRIPT = "function NAME(a) {\n  log(a);\n  return VALUE;\n}\n"
METHOD = "    int NAME(int a) {\n        log(a);\n        return VALUE;\n    }\n"
SAMPLES = {
    "a.py": Sample("class A:\n", "    def NAME(self):\n        self.log()\n        return VALUE\n", comment="# Doc."),
    "a.js": Sample("'use strict';\n\n", SCRIPT),
    "a.ts": Sample("export class A {\n", "  #NAME(a: T): number {\n    log(a);\n    return VALUE;\n  }\n", "}\n"),
    "a.tsx": Sample("", "export const NAME = (a: T) => {\n  log(a);\n  return <p>VALUE</p>;\n};\n"),
    "a.vue": Sample("<template>\n  <p/>\n</template>\n\n<script>\n", SCRIPT, "</script>\n"),
    "a.svelte": Sample('<script lang="ts">\n', textwrap.indent(SCRIPT, "  "), "</script>\n\n<p/>\n"),
    "a.go": Sample("package a\n\n", "func (a *A) NAME() int {\n\tlog(a)\n\treturn VALUE\n}\n"),
    "a.rs": Sample(
        "impl A {\n", "    fn NAME(&self) -> u8 {\n        log();\n        VALUE\n    }\n", "}\n", "/// Doc."
    ),
    "A.java": Sample("package a;\n\npublic class A {\n", METHOD, "}\n", "/** Doc. */"),
    "a.c": Sample("#include <a.h>\n\n", "static int *NAME(int a)\n{\n\tlog(a);\n\treturn VALUE;\n}\n"),
    "a.cpp": Sample("class A {\n", METHOD, "};\n"),
    "A.cs": Sample(
        "using B;\n\nclass A\n{\n",
        "    public int NAME()\n    {\n        Log();\n        return VALUE;\n    }\n",
        "}\n",
    ),
    "a.rb": Sample("class A\n", "  def NAME(a)\n    log(a)\n    VALUE\n  end\n", "end\n", "# Doc."),
    "a.php": Sample(
        "<?php\n\nclass A\n{\n",
        "    public function NAME()\n    {\n        log();\n        return VALUE;\n    }\n",
        "}\n",
    ),
    "a.lua": Sample(
        "local M = {}\n\n", "function M.NAME(a)\n  log(a)\n  return VALUE\nend\n", "\nreturn M\n", "-- Doc."
    ),
    "a.sh": Sample("#!/bin/sh\n\n", "NAME() {\n  log a\n  echo VALUE\n}\n", comment="# Doc."),
}
CHANGED = Change("11", "33")


@pytest.fixture(params=SAMPLES)
def name(request):
    return request.param


def new(name, function="first", value="33"):
    return textwrap.dedent(SAMPLES[name].named(function, value))


def test_the_function_is_placed_however_it_is_given(name):
    sample, code = SAMPLES[name], new(name)
    whole_file = sample.file.replace("«", "").replace("»", "").replace("11", "33")
    for reply in (
        fenced(code),
        fenced(sample.named("first", "33"), name.split(".")[1]),
        f"修改后的代码如下：\n\n{code}\nIch hoffe, das hilft.",
        f"Before:\n{fenced(new(name, value='11'))}\nAfter:\n{fenced(code)}\nRun it:\n```console\n$ run\n```",
        fenced(sample.above + sample.named("first", "33") + sample.below),
        fenced(whole_file.replace("22", "44")),
    ):
        check({name: sample.file}, reply, CHANGED)


def test_one_of_several_is_placed_by_its_name(name):
    sample = SAMPLES[name]
    check({name: sample.both_selected}, fenced(new(name)), CHANGED)
    for guided in (False, True):
        check({name: sample.file.replace("«", "").replace("»", "")}, fenced(new(name)), CHANGED, guided=guided)


def test_two_fences_are_both_placed(name):
    sample = SAMPLES[name]
    expected = sample.file.replace("«", "").replace("»", "").replace("11", "33").replace("22", "44")
    check({name: sample.both_selected}, f"{fenced(new(name, 'second', '44'))}\nAnd:\n{fenced(new(name))}", expected)


def test_bytes_outside_the_edit_stay(name):
    file = "\ufeff" + SAMPLES[name].file.rstrip("\n").replace("\n", "\r\n")
    check({name: file.replace("\ufeff«", "«\ufeff")}, fenced(new(name)), CHANGED)


def test_code_that_is_cut_short_is_refused(name):
    short = "".join(new(name).splitlines(keepends=True)[:-1])
    for reply in (fenced(short), f"```\n{short}", short):
        check({name: SAMPLES[name].file}, reply, Refused(""))


def test_another_function_does_not_take_its_place(name):
    check({name: SAMPLES[name].file}, fenced(new(name, "third")), Refused("no definition in place of"), "Speed it up")


def test_a_new_name_is_named(name):
    check(
        {name: SAMPLES[name].file}, fenced(new(name, "third", "11")), Change("first", "third", "Replaces"), "Rename it"
    )


def test_the_same_code_is_no_change(name):
    check({name: SAMPLES[name].file}, fenced(new(name, value="11")), UNCHANGED)


@pytest.mark.parametrize(
    "reply",
    [
        "I cannot do that",
        "Do you mean size={3}?\nTell me, and I will edit it.",
        "请问你想改哪一个",
        "```\nどの関数ですか？\n```",
        "Какую функцию нужно изменить?",
        "no changes needed",
        "यह पहले से सही है।",
        "Done",
    ],
)
def test_words_in_any_language_are_an_answer(name, reply):
    sample = SAMPLES[name]
    check({name: sample.file}, reply, PROSE)
    line = next(line for line in sample.named("first").splitlines(keepends=True) if "11" in line)
    check({name: sample.file.replace("«", "").replace("»", "").replace(line, f"«{line}»")}, reply, PROSE)


def test_a_diff_is_applied_exactly_or_refused(name):
    sample = SAMPLES[name]
    line = next(line for line in new(name, value="11").splitlines(keepends=True) if "11" in line)
    diff = f"@@ -1 +1 @@\n-{line}+{line.replace('11', '33')}"
    check({name: sample.file}, fenced(diff), CHANGED)
    check({name: sample.file}, fenced(diff.replace("11", "12"), "diff"), Refused("not in the code"))


def test_a_comment_alone_goes_above_the_function(name):
    sample = SAMPLES[name]
    function = sample.named("first")
    margin = function[: len(function) - len(function.lstrip())]
    expected = Change(function, f"{margin}{sample.comment}\n{function}", "only comments")
    check({name: sample.file}, fenced(sample.comment), expected, contract=Contract.DOCUMENT)
    check(
        {name: sample.file}, fenced(f"{sample.comment}\n{new(name, value='11')}"), expected, contract=Contract.DOCUMENT
    )
    check(
        {name: sample.file},
        fenced(f"{sample.comment}\n{new(name)}"),
        Refused("code itself"),
        contract=Contract.DOCUMENT,
    )


def test_a_doc_comment_that_is_left_out_stays(name):
    sample = SAMPLES[name]
    check({name: sample.file.replace("«", f"«{sample.comment}\n")}, fenced(new(name)), CHANGED)


def test_an_extracted_function_goes_beside_the_old_one(name):
    sample = SAMPLES[name]
    call = "$(part)" if name == "a.sh" else "part()"
    reply = fenced(f"{new(name, 'part', '11')}\n{new(name, value=call)}")
    expected = Change(
        sample.named("first"), f"{sample.named('part')}\n{sample.named('first', call)}", "one new definition"
    )
    check({name: sample.file}, reply, expected, contract=Contract.EXTRACT)
    check({name: sample.file}, fenced(new(name)), Refused("adds no"), contract=Contract.EXTRACT)
