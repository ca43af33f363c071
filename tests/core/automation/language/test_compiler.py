import subprocess
import sys

import pytest

from kognisant_lsp.core.automation.language.compiler import compile_source
from kognisant_lsp.core.automation.language.errors import Fault, PipelineError
from kognisant_lsp.core.automation.language.inspection import inspect_python
from kognisant_lsp.core.automation.language.triggers import Trigger, make_trigger
from kognisant_lsp.core.base.errors import UsageError

SOURCE = """// @author is no directive
// @every("2m")  // often

// @on('file_saved')
pipeline first { print(later('// @on("x")')) }
fn later(x) { return x }
pipeline second
{
}
"""


def test_pipelines_have_names_lines_and_triggers():
    assert [(p.name, p.line, p.triggers) for p in compile_source(SOURCE, "p.sov").pipelines] == [
        ("first", 5, (Trigger("every", "2m", 120), Trigger("on", "file_saved"))),
        ("second", 7, ()),
    ]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_bom_and_line_ends_change_nothing(line_end):
    assert compile_source("\ufeff" + SOURCE.replace("\n", line_end), "p.sov") == compile_source(SOURCE, "p.sov")


def test_editing_a_function_changes_the_pipelines_digest():
    before, after = (compile_source(text, "p.sov").pipelines[0] for text in (SOURCE, SOURCE.replace("n x", "n 1")))
    assert before.digest != after.digest


@pytest.mark.parametrize("text", ["", "\n", "// nothing yet"])
def test_a_file_may_be_empty(text):
    assert compile_source(text, "p.sov").pipelines == ()


FAULTS = [
    ("let x = 1", "1:1: Expected pipeline or fn, but found 'let'."),
    ("pipeline", "1:1: Expected a name, but found the end of the file."),
    ("pipeline p {\n", "1:12: This { is never closed."),
    ("pipeline p {}\n}", "2:1: Expected pipeline or fn"),
    ("pipeline p {}\npipeline p {}", "2:10: There is already a pipeline p"),
    ("fn f() {}\nfn f() {}", "2:4: f is defined twice."),
    ("fn f(a, a) {}", "1:9: a is defined twice."),
    ("fn f(a) {}\npipeline p { 1 |> f(2) }", "2:19: f takes 1 argument, not 2."),
    ('// @every("soon")\npipeline p {}', "1:11: An interval is a whole number"),
    ("// @every 30s\npipeline p {}", "1:1: A directive reads"),
    ('// @Evry("1s")\npipeline p {}', "1:1: A directive reads"),
    ('// @on("x")\nfn f() {}\npipeline p {}', "1:1: A directive goes"),
    ('pipeline p {}\n// @on("x")', "2:1: A directive goes"),
    ('pipeline p {} // @on("x")\npipeline q {}', "1:15: A directive goes"),
    ("\n//\udc80", "2:3: The file is not UTF-8"),
    ("p\0i\0", "1:1: Expected pipeline"),
    ("//" + "é" * 16_000, "1:1: The file is larger than 32,000 bytes."),
]
FAULTS_IN_A_BODY = [
    ("let x =", "2:8: Expected a value, but found the end of the line."),
    ("let if = 1", "2:5: Expected a name, but found 'if'."),
    ("let x 1", "2:7: Expected =, but"),
    ("print(1) print(2)", "2:10: Expected the end of the line"),
    ("print(1\nlet x = 2", "3:1: Expected a comma or ), but found 'let'. The ( of line 2 is still open."),
    ("if 1 < 2 < 3 {}", "2:10: Expected {"),
    ('print("a)', "2:7: This string is not closed"),
    ('print("a\\d")', "2:9: \\d is no escape."),
    ('print("\\ud800")', "2:8: \\u is no escape."),
    ("if 1 && 2 {}", "2:6: Unexpected character &. Write and."),
    ("prnt(1)", "2:1: Unknown name prnt. Did you mean print?"),
    ("return None", "2:8: Unknown name None. Did you mean null?"),
    ('open("x")', "2:1: Unknown name open."),
    ('ask_host("read", "[]")', "2:1: Unknown name ask_host."),
    ('"".__class__()', "2:4: Unknown method __class__."),
    ('run("x").ok', '2:10: Write ["ok"] to read a key'),
    ('"".lower(1)', "2:4: lower takes 0 arguments, not 1."),
    ("cx_remember()", "2:1: cx_remember takes 1 to 3 arguments, not 0."),
    ("x = 1", "2:1: x is not a variable. Declare it with let."),
    ("print = 1", "2:1: print is not a variable."),
    ("1 = 1", "2:1: Only a variable or an item"),
    ("let x = x", "2:9: Unknown name x."),
    ("if true { let x = 1 }\nreturn x", "3:8: Unknown name x."),
    ("return [] |> len > 0", "2:14: A function must follow |>."),
    ("return 1e999", "2:8: The number is too large."),
    ("return " + "9" * 5000, "2:8: The number is too large."),
    ("(" * 5000, "2:30: Blocks and brackets nest 30 deep at most."),
    ("1" + "+1" * 1000, "2:1: This nests or chains more than 80 deep."),
    ("-" * 1000 + "1", "2:78: This nests or chains"),
    ("let x = 1\n" * 201, "202:5: A pipeline or function declares 200 names at most."),
    ("print(" + "1," * 201 + ")", "2:1: A call has 200 arguments at most."),
]


@pytest.mark.parametrize(
    ("text", "start"),
    FAULTS + [(f"pipeline p {{\n{body}\n}}", start) for body, start in FAULTS_IN_A_BODY],
    ids=lambda text: ascii(text[:40]),
)
def test_a_fault_is_named_and_located(text, start):
    with pytest.raises(PipelineError) as caught:
        compile_source(text, "p.sov")
    assert str(caught.value).startswith("p.sov:" + start)


@pytest.mark.parametrize("python", ["import os", "v1.x", "open('x')", "v1[0]", "1 + 1", "add = 1", "def add(): pass"])
def test_python_that_the_generator_should_never_write_is_refused(python):
    with pytest.raises(Fault) as caught:
        inspect_python("pass\n" + python, [(1, 1), (7, 3)])
    assert caught.value.place == (7, 3)


@pytest.mark.parametrize(
    ("kind", "value"),
    [("every", v) for v in ("", "0s", "5", "1.5s", "-1s", "1d", "٣s", "1s\n", "9" * 5000 + "s")]
    + [("on", ""), ("on", "a b"), ("at", "1s")],
    ids=lambda text: ascii(text[:10]),
)
def test_a_bad_trigger_is_refused(kind, value):
    with pytest.raises(UsageError):
        make_trigger(kind, value)


def test_only_the_compiler_loads_lark_and_only_the_sandbox_monty():
    script = """
import sys
from kognisant_lsp.core.automation.language import errors, host, program, triggers
assert "lark" not in sys.modules
from kognisant_lsp.core.automation.language import compiler
compiler.compile_source("pipeline p {}", "p.sov")
assert "pydantic_monty" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
