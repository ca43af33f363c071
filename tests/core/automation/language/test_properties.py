import ast
import asyncio
import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from kognisant_lsp.core.automation.language.compiler import compile_source
from kognisant_lsp.core.automation.language.errors import PipelineError
from kognisant_lsp.core.automation.language.inside.library import BUILT_INS, METHODS
from kognisant_lsp.core.automation.language.sandbox import PipelineSandbox
from tests.core.automation.language.conftest import RecordingHost

SAMPLE = """// @every("1s")
pipeline p { let a = { "k" : [ 1 , - 2.5 ] }
 for x in a { if not x == "k" { a [ x ] = f ( x ) } else if true or null { return x . split ( ) |> len } }
 while false { } }
fn f ( b ) { return b + 'c' * 2 }""".replace("\n", " \n ").split(" ")
WORDS = st.sampled_from([*sorted(set(SAMPLE)), "\\", '"', "\r", "\0", "\ud800", "\u2028", "²", "__class__", "1e999"])
TRICKY = st.sampled_from(
    ['"', "'", "\\", "\n", "\r", "\0", "\x001:1\0", "{a}", "')\nimport os#", '// @on("x")', "\u2028"]
)
CONTENTS = st.lists(TRICKY | st.text(max_size=4), max_size=8).map("".join)
ATOMS = st.sampled_from(
    ["0", "-1", "2.5", "1e308", "9" * 30, "''", "'a b'", "true", "null", "[]", "[1, 'a']", "{}", "str"]
)


def check_program_or_located_error(text):
    try:
        assert compile_source(text, "p.sov").file == "p.sov"
    except PipelineError as error:
        lines = re.split(r"\r\n|\r|\n", text)
        assert 1 <= error.line <= len(lines) and 1 <= error.column <= len(lines[error.line - 1]) + 1
        assert error.message and "not allowed" not in error.message


@given(st.text(st.characters()) | st.lists(WORDS).map(" ".join), st.booleans())
def test_any_text_gives_a_program_or_a_located_error(text, as_body):
    check_program_or_located_error(f"pipeline p {{ {text} }}" if as_body else text)


@given(st.lists(st.tuples(st.integers(0, len(SAMPLE)), st.integers(0, 2), WORDS), max_size=3))
def test_so_does_a_program_with_slips(slips):
    words = list(SAMPLE)
    for at, length, word in slips:
        words[at : at + length] = [word]
    check_program_or_located_error(" ".join(words))


def returning(content):
    escaped = content.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
    return compile_source(f'pipeline p {{ return "{escaped}" }}', "p.sov")


@settings(max_examples=100)
@given(CONTENTS)
def test_a_strings_content_changes_one_constant_and_nothing_else(content):
    program, plain = returning(content), returning("")
    expected = ast.parse(plain.python)
    [constant] = [node for node in ast.walk(expected) if isinstance(node, ast.Constant)]
    constant.value = content
    assert ast.dump(ast.parse(program.python)) == ast.dump(expected)
    assert (program.places, program.pipelines[0].triggers) == (plain.places, ())


@settings(max_examples=40)
@given(CONTENTS)
def test_a_string_comes_through_the_sandbox_as_it_was(content):
    assert asyncio.run(PipelineSandbox().run(returning(content), "p", RecordingHost())).result == content


def operations(values):
    arguments = st.lists(values, max_size=2).map(", ".join)
    methods = st.sampled_from(sorted({name for methods in METHODS.values() for name in methods}))
    return st.one_of(
        st.builds("({} {} {})".format, values, st.sampled_from(["+", "-", "*", "/", "%", "<", "==", "or"]), values),
        st.builds("{}({})".format, st.sampled_from(list(BUILT_INS)), arguments),
        st.builds("({}).{}({})".format, values, methods, arguments),
        st.builds("({})[{}]".format, values, values),
    )


@settings(max_examples=80)
@given(operations(ATOMS | operations(ATOMS)))
@example("round(1e308, -308)")
@example("'a b'.split(' ', " + "9" * 30 + ")")
def test_any_operation_gives_a_value_or_a_sentence_of_ours(expression):
    try:
        program = compile_source(f"pipeline p {{\nreturn {expression} }}", "p.sov")
        asyncio.run(PipelineSandbox().run(program, "p", RecordingHost()))
    except PipelineError as error:
        assert error.line == 2 and error.message.endswith((".", "?"))
