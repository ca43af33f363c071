"""Replies that could damage a file, and the imports that come with a reply."""

import pytest

from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.turns import Contract
from kognisant_lsp.core.syntax.outcomes import Refused
from kognisant_lsp.core.syntax.passage import Passage
from tests.core.syntax.helpers import PROSE, UNCHANGED, Change, check, table

THREE = "def a():\n    return 1\n\n\ndef b():\n    return 2\n\n\ndef c():\n    return 3\n"
ACCOUNT = (
    "class A(B):\n    def __init__(self):\n        self.n = 0\n\n    @property\n    def x(self):\n"
    "        return 1\n\n    @x.setter\n    def x(self, v):\n        self.n = v\n"
)
JAVA = "class A {\n    int x;\n\n«    int f() {\n        return 1;\n    }\n»\n    int y;\n}\n"
FLUSH = "class A\n{\n«    void F()\n    {\n        G();\n    }\n»}\n"
BODY = "function f() {\n  a();\n«  b();\n»  c();\n}\n"
STEPS = "def f():\n«    one(1)\n    two(2)\n    three(3)\n    four(4)\n    five(5)\n»"
COMPOSE = "services:\n  web:\n    image: a\n«  db:\n    image: b\n    restart: always\n»"
PACKAGE = '{\n  "name": "a",\n  "scripts": {\n    "test": "t",\n    "lint": "l"\n  }\n}\n'
PAGE = "# T\n\nIntro.\n\n## Setup\n\nRun teh script.\n\n## Use\n\nCall it.\n"
FENCED_PAGE = "# T\n\nRun teh script:\n\n```\nmake\n```\n\nThen wait.\n"
KOTLIN = "fun a() {\n    one()\n}\n\nfun b() {\n    two()\n}\n"
MAKEFILE = "A = a \\\n    b\n\nall:\n\tcc $(A)\n"
VUE = "<template>\n  <p>{{ n }}</p>\n</template>\n\n<script setup>\n«let n = 0\n»</script>\n"
CASES = {
    "a helper and one function of several": (
        "a.py",
        THREE,
        "def two():\n    return 2\n\ndef b():\n    return two()",
        Change("def b():\n    return 2", "def two():\n    return 2\n\n\ndef b():\n    return two()"),
        "make b use a helper",
    ),
    "a setter in its class": (
        "a.py",
        ACCOUNT,
        "class A:\n    @x.setter\n    def x(self, v):\n        self.n = -v",
        Change("= v", "= -v"),
    ),
    "a partial class with a new base": (
        "a.py",
        ACCOUNT,
        "class A(B, C):\n    def __init__(self):\n        self.n = 0",
        Change("(B)", "(B, C)"),
    ),
    "a free helper for a method": (
        "a.py",
        "class A:\n«    def f(self):\n        return 1\n»",
        "def one():\n    return 1\n\ndef f(self):\n    return one()",
        "def one():\n    return 1\n\n\nclass A:\n    def f(self):\n        return one()\n",
    ),
    "a free helper for a method, in one fence": (
        "a.ts",
        "class A {\n«  f() {\n    return 1;\n  }\n»}\n",
        "function one() {\n  return 1;\n}\n\nf() {\n  return one();\n}",
        "function one() {\n  return 1;\n}\n\nclass A {\n  f() {\n    return one();\n  }\n}\n",
    ),
    "another order": (
        "a.py",
        THREE,
        "def c():\n    return 3\n\n\ndef b():\n    return 2\n\n\ndef a():\n    return 1",
        "def c():\n    return 3\n\n\ndef b():\n    return 2\n\n\ndef a():\n    return 1\n",
    ),
    "two become one": (
        "a.py",
        "def a():\n    return 1\n\n\ndef b():\n    return 2\n",
        "def ab():\n    return 3",
        "def ab():\n    return 3\n",
        "Merge a and b",
    ),
    "a removal that is forbidden": (
        "a.py",
        THREE,
        "def a():\n    return 4",
        Change("1", "4"),
        "Fix a. Do not remove b.",
    ),
    "a removal asked for in Chinese": (
        "a.py",
        THREE,
        THREE.partition("\n\n\ndef c")[0],
        Change("\n\ndef c():\n    return 3\n", "", "Removes `c`"),
        "删除 c 函数",
    ),
    "a removal by a diff": (
        "a.py",
        THREE,
        "```diff\n-\n-\n-def c():\n-    return 3\n```",
        Change("\n\ndef c():\n    return 3\n", "", "Removes `c`"),
    ),
    "a diff that fits twice": ("a.py", "f()\nf()\n", "```diff\n-f()\n+g()\n```", Refused("more than one place")),
    "a diff outside the selection": ("a.js", BODY, "```diff\n-  a();\n+  d();\n```", Refused("not in the code")),
    "search and replace": ("a.js", BODY, "<<<<<<< SEARCH\nb();\n=======\nd();\n>>>>>>> REPLACE", Change("b()", "d()")),
    "a method in its class": (
        "A.java",
        JAVA,
        "class A {\n    int f() {\n        return 2;\n    }\n}",
        Change("1", "2"),
    ),
    "a method in an invented class": (
        "A.java",
        JAVA,
        "public class Main {\n    int f() {\n        return 2;\n    }\n\n"
        "    public static void main(String[] a) {\n        f();\n    }\n}",
        Change("1", "2"),
    ),
    "an annotation above the selection": (
        "A.java",
        JAVA.replace("«", "    @Override\n«"),
        "@Override\nint f() {\n    return 2;\n}",
        Change("1", "2"),
    ),
    "an emptied body": ("A.cs", FLUSH, "void F()\n{\n}", Refused("no body")),
    "an emptied body under a new comment": (
        "A.cs",
        FLUSH,
        "/// D.\nvoid F()\n{\n}",
        Change("    void", "    /// D.\n    void"),
    ),
    "a stub that is asked for": (
        "A.cs",
        FLUSH,
        "void F()\n{\n}",
        Change("        G();\n", "", "Empties"),
        "Make it a no-op",
    ),
    "a docstring alone": ("a.py", "def f():\n    return 1\n", '"""D."""', 'def f():\n    """D."""\n    return 1\n'),
    "an emptied interface": ("a.ts", "interface A {\n  a: 1;\n}\n", "interface A {\n}", Refused("no body")),
    "a callback's echoed end": (
        "a.js",
        "a(() => {\n«  b(() => {\n    c();\n  });\n»});\n",
        "a(() => {\n  b(() => {\n    d();\n  });\n});",
        Change("c()", "d()"),
    ),
    "another package line": (
        "a.go",
        "package a\n\nfunc F() {\n\tb()\n}\n",
        "package main\n\nfunc F() {\n\tc()\n}",
        Change("b()", "c()"),
    ),
    "tests that nobody asked for": (
        "a.rs",
        "fn f() {\n    b();\n}\n",
        "fn f() {\n    c();\n}\n\nmod tests {\n    fn t() {}\n}",
        Change("b()", "c()"),
    ),
    "only a helper for statements": ("a.js", BODY, "function g() {\n  b();\n}", Refused("only defines g")),
    "one word in a fence": ("a.js", BODY, "```\nunclear\n```", PROSE),
    "a new file with a blank line": ("a.py", "\n«»", "import os\n\nx = 1", "\nimport os\n\nx = 1\n"),
    "a constructor is not its class": (
        "A.java",
        "class A {\n  A() {\n    b();\n  }\n}\n",
        "A() {\n  c();\n}",
        Change("b()", "c()"),
    ),
    "a macro in a header": (
        "a.c",
        "int f(void)\n{\n  b();\n}\n\nint API g(void)\n{\n  c();\n}\n",
        "int API g(void)\n{\n  d();\n}",
        Change("c()", "d()"),
    ),
    "the only function of a file with macros": (
        "a.cc",
        "typedef B (W *F) (IN A, IN C D);\n\nvoid f() {\n  b();\n}\n",
        "void f() {\n  c();\n}",
        Change("b()", "c()"),
    ),
    "a lost last line that stands earlier too": (
        "a.py",
        "def f():\n    a()\n    b()\n    c()\n    b()\n",
        "def f():\n    z()\n    a()\n    b()\n    c()",
        Refused("stops before"),
    ),
    "a comment that now leads other code": (
        "a.py",
        "def f():\n    # A.\n    def g():\n        b()\n    g()\n",
        "def f():\n    # A.\n    c()\n    def g():\n        d()\n    g()",
        "def f():\n    # A.\n    c()\n    def g():\n        d()\n    g()\n",
    ),
    "cut short at a line like the last": (
        "a.py",
        "def f():\n    if a:\n        return 0\n    b()\n    return 0\n",
        "def f():\n    z()\n    if a:\n        return 0",
        Refused("stops before"),
    ),
    "an abstract method and its namesake": (
        "a.py",
        "class A:\n    def f(self):\n        raise NotImplementedError\n\n\nclass B:\n    def f(self):\n        b()\n",
        "def f(self):\n    z()\n    raise NotImplementedError",
        Change("raise", "z()\n        raise"),
    ),
    "a comment that stands apart": (
        "a.js",
        "import a from 'a';\n\n// A.\n\nfunction f() {\n  b();\n}\n",
        "function f() {\n  c();\n}",
        Change("b()", "c()"),
    ),
    "a line outside the margin": (
        "A.cs",
        "class A {\n«  [B]\n    void F() {\n      G();\n    }\n»}\n",
        "[B]\n  void F() {\n    H();\n  }",
        Change("G()", "H()"),
    ),
    "code commented out": ("a.js", BODY, "// b();", Change("b()", "// b()")),
    "a comment for a statement": ("a.js", BODY, "// Why.", Change("  b()", "  // Why.\n  b()")),
    "the function around a statement": (
        "a.js",
        BODY,
        "function f() {\n  a();\n  d();\n  c();\n}",
        Change("b()", "d()"),
    ),
    "an invented function around it": ("a.js", BODY, "function f(x) {\n  z();\n  d();\n}", Refused("only the lines")),
    "only the changed statement": ("a.py", STEPS, "three(30)", Refused("only a part")),
    "a template string stays": (
        "a.js",
        "class A {\n«  f() {\n    return `\n    a`;\n  }\n»}\n",
        "f() {\n  g();\n  return `\n  a`;\n}",
        Change("    return", "    g();\n    return"),
    ),
    "a here-document stays": ("a.sh", "f() {\n«  a\n»}\n", "cat <<E\nx\nE", "f() {\n  cat <<E\nx\nE\n}\n"),
    "an object's method keeps its comma": (
        "a.js",
        "const o = {\n«  f() {\n    a();\n  },\n»  g: 1,\n};\n",
        "f() {\n  b();\n}",
        Change("a()", "b()"),
    ),
    "a broken function is mended": (
        "a.js",
        "«function f() {\n  a(;\n}\n»",
        "function f() {\n  a();\n}",
        Change("(;", "();"),
    ),
    "an error elsewhere is no hindrance": (
        "a.js",
        "«function f() {\n  a();\n}\n»\nlet = = 1;\n",
        "function f() {\n  b();\n}",
        Change("a()", "b()"),
    ),
    "newer Python than ours": (
        "a.py",
        "def f(a):\n    return a\n",
        "def f[T](a: T) -> T:\n    return a",
        Change("f(a)", "f[T](a: T) -> T"),
    ),
    "the marker and stray fences": ("a.sh", "#!/bin/sh\n«\n»", "<CURSOR>\n```\n```sh\nls\n```", "#!/bin/sh\nls\n\n"),
    "a method inserted with its class": (
        "a.py",
        "class A:\n    def f(self):\n        return 1\n\n«»    def h(self):\n        return 3\n",
        "class A:\n    def g(self):\n        return 2",
        Change("    def h", "    def g(self):\n        return 2\n    def h"),
    ),
    "an inserted copy": ("a.py", THREE + "\n«»", "def b():\n    return 5", Refused("repeat b")),
    "a new file": (
        "a.go",
        "",
        '```sh\ngo mod init a\n```\n```go\npackage a\n\nimport "os"\n```',
        'package a\n\nimport "os"\n',
    ),
    "a new file that is cut short": ("a.go", "", "package a\n\nfunc f() {", Refused("not valid Go")),
    "a command is no code": ("a.py", "x = 1\n", "Run this:\n```bash\npip install x\n```", PROSE),
    "YAML under its parent": (
        "a.yml",
        COMPOSE,
        "services:\n  db:\n    image: c\n    restart: always",
        Change(": b", ": c"),
    ),
    "YAML with one key": ("a.yml", COMPOSE, "db:\n  image: c", Change(": b", ": c")),
    "YAML with a new key": (
        "a.yml",
        COMPOSE,
        "db:\n  image: b\n  restart: always\n  user: u",
        Change("always\n", "always\n    user: u\n"),
    ),
    "YAML with a key replaced": (
        "a.yml",
        COMPOSE,
        "db:\n  build: .\n  restart: always",
        Change("image: b", "build: .", "Removes"),
        "replace image with build",
    ),
    "YAML in a list": ("a.yml", "steps:\n  - run: a\n«  - run: b\n»", "steps:\n  - run: c", Change(": b", ": c")),
    "a question about YAML": ("a.yml", COMPOSE, "Which image should it use", PROSE),
    "JSON with one key": ("a.json", PACKAGE, '{\n  "scripts": {\n    "test": "u"\n  }\n}', Change('"t"', '"u"')),
    "JSON with a new key": (
        "a.json",
        PACKAGE,
        PACKAGE.replace('"l"', '"l",\n    "b": "c"'),
        Change('"l"', '"l",\n    "b": "c"'),
    ),
    "broken JSON": ("a.json", PACKAGE, PACKAGE.replace('"t",', '"t"'), Refused("not valid JSON")),
    "TOML with one table": ("a.toml", "[a]\nx = 1\n\n[b]\nx = 2\n", "[b]\nx = 3", Change("2", "3")),
    "a Makefile's tabs": (
        "Makefile",
        MAKEFILE,
        MAKEFILE.replace("\t", "    ") + "\nb:\n    rm a",
        MAKEFILE + "\nb:\n\trm a\n",
    ),
    "no grammar, whole": ("a.kt", KOTLIN, KOTLIN.replace("one", "three"), Change("one", "three")),
    "no grammar, partial": ("a.kt", KOTLIN, "fun a() {\n    three()\n}", Refused("")),
    "no grammar, cut short": ("a.kt", KOTLIN, KOTLIN.replace("two", "four")[:-2], Refused("")),
    "a component's markup": (
        "a.vue",
        VUE.replace("«", "").replace("»", "").replace("  <p>{{ n }}</p>\n", "«  <p>{{ n }}</p>\n»"),
        "<b>{{ n }}</b>",
        Change("<p>{{ n }}</p>", "<b>{{ n }}</b>"),
    ),
    "all of a component": (
        "a.vue",
        VUE.replace("«", "").replace("»", ""),
        VUE.replace("«", "").replace("»", "").replace("0", "1"),
        Change("0", "1"),
    ),
    "a fenced page with fences": (
        "a.mdx",
        FENCED_PAGE,
        f"```mdx\n{FENCED_PAGE.replace('teh', 'the')}```",
        Change("teh", "the"),
    ),
    "a page that is cut short": ("a.md", PAGE, "```md\n# T\n\nIntro.\n", Refused("cut short")),
    "a diff for a page": ("a.md", PAGE, "```diff\n-Run teh script.\n+Run the script.\n```", Change("teh", "the")),
}
PAGES = {
    "one section": (PAGE, "## Setup\n\nRun the script.\n", Change("teh", "the")),
    "one line": (PAGE, "Run the script.", Refused("give all of")),
    "chatter": (
        PAGE.replace("Run teh script.\n", "«Run teh script.\n»"),
        "Voici le texte :\n\nRun the script.\n\nAutre chose ?",
        Change("teh", "the"),
    ),
    "chatter or content": ("«Run teh script.\n»", "Run the script.\n\nI fixed a typo.", Refused("one fenced block")),
    "a question": (PAGE, "你想改哪一段？", PROSE),
    "the same": (PAGE, PAGE, UNCHANGED),
}
F = "function f() {\n  return VALUE;\n}\n"
IMPORTS = {
    "one that is there": (
        "a.ts",
        f"import {{ a, b }} from './x';\n\n«{F}»",
        "import { a } from './x';\n" + F.replace("VALUE", "a"),
        Change("VALUE", "a"),
    ),
    "one more name": (
        "a.ts",
        f"import {{ a }} from './x';\n\n«{F}»",
        'import { a, b, c } from "./x";\n' + F.replace("VALUE", "b"),
        "import { a, b } from './x';\n\n" + F.replace("VALUE", "b"),
    ),
    "a list on several lines": (
        "a.ts",
        f"import {{\n  a,\n}} from 'x';\n\n«{F}»",
        "import { b } from 'x';\n" + F.replace("VALUE", "b"),
        "import {\n  a,\n  b,\n} from 'x';\n\n" + F.replace("VALUE", "b"),
    ),
    "a name that the file defines": (
        "a.js",
        f"const a = 1;\n\n«{F}»",
        "import a from 'a';\n" + F.replace("VALUE", "a"),
        Change("VALUE", "a"),
    ),
    "below a directive": (
        "a.js",
        f"'use client';\n\n«{F}»",
        "import a from 'a';\n" + F.replace("VALUE", "a"),
        "'use client';\n\nimport a from 'a';\n\n" + F.replace("VALUE", "a"),
    ),
    "in a component's script": (
        "a.vue",
        VUE,
        "import { ref } from 'vue'\n\nconst n = ref(0)",
        Change("let n = 0", "import { ref } from 'vue'\n\nconst n = ref(0)"),
    ),
    "Go's group": (
        "a.go",
        'package a\n\nimport (\n\t"fmt"\n\t"sort"\n)\n\n«func f() {\n\tg()\n}\n»',
        'package a\n\nimport "os"\n\nfunc f() {\n\tos.Exit()\n}',
        'package a\n\nimport (\n\t"fmt"\n\t"os"\n\t"sort"\n)\n\nfunc f() {\n\tos.Exit()\n}\n',
    ),
    "Go's first": (
        "a.go",
        "// Doc.\npackage a\n\n«func f() {\n\tg()\n}\n»",
        'package main\n\nimport (\n\t"fmt"\n\t"os"\n)\n\nfunc f() {\n\tos.Exit()\n}',
        '// Doc.\npackage a\n\nimport (\n\t"os"\n)\n\nfunc f() {\n\tos.Exit()\n}\n',
    ),
    "Rust's trait, which is never named": (
        "a.rs",
        "use a::B;\n\n«fn f() {\n    g();\n}\n»",
        "use a::B;\nuse std::io::Write;\nfn f() {\n    h();\n}",
        "use a::B;\nuse std::io::Write;\n\nfn f() {\n    h();\n}\n",
    ),
    "Java's, above a constructor": (
        "A.java",
        "package a;\n\nclass A {\n«    A() {\n        g();\n    }\n»}\n",
        "import b.C;\n\nA() {\n    C.g();\n}",
        "package a;\n\nimport b.C;\n\nclass A {\n    A() {\n        C.g();\n    }\n}\n",
    ),
    "C's, inside the guard": (
        "a.h",
        "#ifndef A\n#define A\n#include <a.h>\n«int f() {\n  g();\n}\n»#endif\n",
        "#include <a.h>\n#include <b.h>\nint f() {\n  g();\n}",
        Change("<a.h>\n", "<a.h>\n#include <b.h>\n"),
    ),
    "PHP's, below the namespace": (
        "a.php",
        "<?php\nnamespace A;\n\n«function f() {\n  g();\n}\n»",
        "<?php\nuse B\\C;\nfunction f() {\n  C::g();\n}",
        "<?php\nnamespace A;\n\nuse B\\C;\n\nfunction f() {\n  C::g();\n}\n",
    ),
    "a whole file's that are forgotten": (
        "a.py",
        '"""Doc."""\n\nimport os\n\n\ndef f():\n    return os.a\n',
        "import re\n\n\ndef f():\n    return os.a, re.b",
        '"""Doc."""\n\nimport os\nimport re\n\n\ndef f():\n    return os.a, re.b\n',
    ),
    "a whole file's that is replaced": (
        "a.py",
        "import os\n\n\ndef f():\n    return os.a\n",
        "import re\n\n\ndef f():\n    return re.b",
        "import re\n\n\ndef f():\n    return re.b\n",
    ),
    "none over a star": ("a.py", "from a import *\n«x = 1\n»", "x = Counter()", Change("1", "Counter()")),
    "none over a parameter": ("a.py", "def f(json):\n«    return 1\n»", "return json.a", Change("1", "json.a")),
}
ADD = "def f(a, b=1):\n    c = a\n    return c + b\n"
CONTRACTS = {
    "types": (
        "a.py",
        ADD,
        "def f(a: Any, b: int = 1) -> int:\n    c: int = a\n    return c + b",
        Contract.TYPES,
        "from typing import Any\n\n\ndef f(a: Any, b: int = 1) -> int:\n    c: int = a\n    return c + b\n",
    ),
    "types and a default": (
        "a.py",
        ADD,
        ADD.replace("b=1", "b: int = 2"),
        Contract.TYPES,
        Refused("More than the types"),
    ),
    "types and a docstring": (
        "a.py",
        ADD,
        ADD.replace("):", ') -> int:\n    """D."""'),
        Contract.TYPES,
        Refused("docstrings changed"),
    ),
    "types of an arrow": (
        "a.ts",
        "const f = a => g(a);\n",
        "const f = <T>(a: T): T => g(a);",
        Contract.TYPES,
        Change("a =>", "<T>(a: T): T =>", "only type annotations"),
    ),
    "types in JavaScript": (
        "a.js",
        "function f(a) {\n  g();\n}\n",
        "function f(a: T) {\n  g();\n}",
        Contract.TYPES,
        Refused("not valid"),
    ),
    "types in PHP": (
        "a.php",
        "<?php\n«function f($a) {\n  g();\n}\n»",
        "function f(?int $a): void {\n  g();\n}",
        Contract.TYPES,
        Change("($a)", "(?int $a): void"),
    ),
    "a docstring and an indent": (
        "a.py",
        "def f():\n    if a:\n        b()\n    c()\n",
        'def f():\n    """D."""\n    if a:\n        b()\n        c()',
        Contract.DOCUMENT,
        Refused("code itself"),
    ),
    "a comment in a string": (
        "a.go",
        "func f() {\n\tg(`\n`)\n}\n",
        "func f() {\n\tg(`\n// D.\n`)\n}",
        Contract.DOCUMENT,
        Refused("code itself"),
    ),
    "simpler": (
        "a.py",
        ADD,
        "def f(a, b=1):\n    return a + b",
        Contract.SIMPLIFY,
        Change("c = a\n    return c", "return a", "signature"),
    ),
    "simpler, with another signature": (
        "a.py",
        ADD,
        "def f(a):\n    return a + 1",
        Contract.SIMPLIFY,
        Refused("def f(a, b=1)"),
    ),
    "simpler, with another result": (
        "a.go",
        "func f() int {\n\treturn 1\n}\n",
        "func f() uint {\n\treturn 1\n}",
        Contract.SIMPLIFY,
        Refused("signature"),
    ),
    "extracted and never called": (
        "a.py",
        ADD,
        f"def g():\n    return 1\n\n{ADD}",
        Contract.EXTRACT,
        Refused("Nothing calls g"),
    ),
    "two extracted": (
        "a.py",
        ADD,
        "def g():\n    return 1\ndef h():\n    return 1\ndef f(a, b=1):\n    return g() + h()",
        Contract.EXTRACT,
        Refused("adds 2"),
    ),
    "no grammar": (
        "a.kt",
        KOTLIN,
        KOTLIN.replace("one", "three"),
        Contract.SIMPLIFY,
        Change("one", "three", "Not checked"),
    ),
    "no grammar, documented": (
        "a.kt",
        KOTLIN,
        "// D.\n" + KOTLIN.replace("one", "three"),
        Contract.DOCUMENT,
        Refused("one()"),
    ),
}


@pytest.mark.parametrize(**table(CASES | IMPORTS))
def test_a_fenced_reply(case):
    name, marked, code, *rest = case
    check({name: marked}, code if "```" in code or rest[0] is PROSE else fenced(code), *rest)


@pytest.mark.parametrize(**table(PAGES))
def test_a_reply_for_a_page_with_no_fence(case):
    check({"a.md": case[0]}, *case[1:])


@pytest.mark.parametrize(**table(CONTRACTS))
def test_a_contract(case):
    name, marked, code, contract, expected = case
    check({name: marked}, fenced(code), expected, contract=contract)


def test_a_new_test_file_imports_what_it_tests():
    test, about = "def test_a():\n    assert a()\n", Passage("src/pkg/m.py", tuple(THREE.splitlines(True)), range(2))
    check({"test_m.py": ""}, fenced(test), f"from pkg.m import a\n\n\n{test}", about=about)
