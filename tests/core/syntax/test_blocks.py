import subprocess
import sys

import pytest

from kognisant_lsp.core.syntax.blocks import definitions_named, enclosing_block
from kognisant_lsp.core.syntax.outline import outline_of
from kognisant_lsp.core.text.lines import split_lines

# A name starts with the file's suffix.
# In the first column, | marks the block, and > the line of it that the cursor is on.
BLOCKS = {
    "py method": " class A:\n|    @property\n|    def f(self):\n>        return 1\n \n     def g(self): ...\n",
    "py string at the margin": '|def f():\n>    return """\n|text\n|"""\n x = 1\n',
    "py that does not parse": " x = (\n|def f():\n>    a\n|\n|    b\n y = 1\n",
    "py top-level statement": " def f(): ...\n|for x in y:\n>    a\n|else:\n|    b\n z = 1\n",
    "js function": " a();\n|export async function f() {\n|  if (x) {\n>    b();\n|  }\n|}\n c();\n",
    "js arrow": "|const f = (x) => {\n>  return x;\n|};\n c();\n",
    "js closing brace": " class A {\n|  f() {\n|    b();\n>  }\n   g() {}\n }\n",
    "go method": " package a\n|func (s *S) F() error {\n>\treturn nil\n|}\n",
    "rs": " impl A {\n|    #[inline]\n|    pub(crate) fn f(&self) -> u8 {\n>        1\n|    }\n }\n",
    "c with a directive": "|int f(void)\n|{\n|#ifdef A\n>    a();\n|#endif\n|    b();\n|}\n int x;\n",
    "cs brace on its own line": " class A\n {\n|    public int F()\n|    {\n>        return 1;\n|    }\n }\n",
    "java long header": " class A {\n|  void f(\n|      int a,\n|      int b) {\n>    g();\n|  }\n }\n",
    "rb": " class A\n|  def f\n>    a\n|  rescue\n|    b\n|  end\n end\n",
    "lua": "|local function f()\n>  return 1\n|end\n f()\n",
    "sh": "|f() {\n>  echo a\n|}\n f\n",
    "md paragraph": " # Title\n \n>This function is slow\n|and long.\n \n More.\n",
    "ts private method": (
        " class A {\n|  /** Doc. */\n|  @log()\n|  async #f<T>(\n|    a: T,\n|  ) {\n>    g();\n|  }\n   h() {}\n }\n"
    ),
    "tsx arrow property": " class A {\n|  f = () => (\n>    <p />\n|  );\n }\n",
    "rs where and a raw string": '|/// Doc.\n|fn f<T>()\n|where\n|    T: A,\n|{\n>    r#"\n|}\n|"#;\n|}\n fn g() {}\n',
    "go raw string": " package a\n \n|// Doc.\n|func f() {\n|\tg(`\n>}\n|`)\n|}\n",
    "cpp template": " namespace a {\n|template <class T>\n|T& A<T>::f() {\n>  g();\n|}\n }\n",
    "php attribute": " <?php\n class A {\n|  #[B]\n|  function f() {\n>    g();\n|  }\n }\n",
    "vue script": " <template>\n   <p/>\n </template>\n <script>\n|function f() {\n>  g();\n|}\n </script>\n",
    "svelte statement": " <script>\n>let a = 1;\n </script>\n <p/>\n",
    "yml mapping": " a:\n|  b:\n>    c: 1\n   d: 2\n",
    "c that does not parse": "|int f() {\n>  a(;\n|fail:\n|  b();\n|}\n",
    "kt with no grammar": " class A {\n|    fun f() {\n>        g()\n|    }\n }\n",
}


@pytest.mark.parametrize("name", BLOCKS)
def test_the_block_around_a_line(name):
    rows = split_lines(BLOCKS[name])
    block = [number for number, row in enumerate(rows) if row[0] != " "]
    cursor = [row[0] for row in rows].index(">")
    assert list(enclosing_block(f"a.{name.split()[0]}", [row[1:] for row in rows], cursor)) == block


def test_an_empty_file_and_a_line_past_the_end():
    assert enclosing_block("a.py", (), 3) == range(0)
    assert enclosing_block("a.js", ("a\n",), 3) == range(1)


@pytest.mark.parametrize(
    ("name", "source", "spans"),
    [
        ("a.py", "class Cart:\n    def total(self): ...\n    def other(self): ...\n", [range(1, 2)]),
        ("a.js", "total();\nfunction total() {\n}\n", [range(1, 3)]),
        ("a.go", "func (c *Cart) total() int {\n}\n", [range(2)]),
        ("a.ts", "class Cart extends Base {\n}\n", [range(2)]),
        ("a.c", "struct row total(void) {\n}\n", [range(2)]),
        ("a.lua", "function M.total()\nend\n", [range(2)]),
        ("a.js", "const total = () => 1;\n", [range(1)]),
        ("a.swift", "func total() {\n}\n", [range(2)]),
        pytest.param("a.py", "def total(): ...\n" * 10_000, [range(n, n + 1) for n in range(10_000)], id="many"),
    ],
)
def test_definitions_by_name(name, source, spans):
    assert definitions_named(name, split_lines(source), {"Cart", "total"}) == spans


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        (
            "a.py",
            'class A:\n    @b(1)\n    def f(self) -> int:\n        """D."""\n',
            ("A.f", "def f(self) -> int", ("@b(1)",), '"""D."""'),
        ),
        ("a.go", "// D.\r\nfunc (a *A[T]) F(\r\n\tb int) {\r\n}\r\n", ("A.F", "func (a *A[T]) F( b int)", (), "// D.")),
        ("a.rs", "impl<T> A<T> {\n  #[b]\n  /// D.\n  fn f() {}\n}\n", ("A.f", "fn f()", ("#[b]",), "/// D.")),
        ("a.cs", "\ufeffclass A {\n  /// D.\n  [B] int F() => 1;\n}", ("A.F", "int F()", ("[B]",), "/// D.")),
        (
            "a.rb",
            "module A\n  # D.\n  def self.f(b) # é\n    1\n  end\nend\n",
            ("A.self.f", "def self.f(b)", (), "# D."),
        ),
    ],
)
def test_the_outline(name, source, expected):
    last = outline_of(name, split_lines(source)).definitions[-1]
    assert (last.qualified_name, last.signature, last.decorators, last.documentation.strip()) == expected


def test_a_grammar_is_loaded_only_when_a_file_needs_it():
    program = (
        "import sys; from kognisant_lsp.core.syntax import blocks, placing, afterword;"
        "loaded = lambda: print([name for name in sys.modules if name.startswith('tree_sitter') and '.' not in name]);"
        "loaded(); blocks.enclosing_block('a.go', ['package a'], 0); loaded()"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.split("\n")[:2] == ["[]", "['tree_sitter', 'tree_sitter_go']"]
