"""The imports that a Python reply needs and did not give. Only a name that surely is undefined gets one."""

from collections.abc import Mapping
from pathlib import PurePath

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.fragments import Fragment
from kognisant_lsp.core.syntax.imports import imports_of, with_imports
from kognisant_lsp.core.syntax.languages import PYTHON, language_of
from kognisant_lsp.core.syntax.outline import Outline, outline_of
from kognisant_lsp.core.syntax.python_compiler import standard_imports, undefined_names
from kognisant_lsp.core.text.lines import Lines


def with_forgotten_imports(
    name: str, before: Lines, after: Lines, others: Mapping[str, Lines], *, is_strict: bool
) -> Lines:
    """`others` are the files whose definitions the model saw. `is_strict` refuses a name that stays undefined."""
    if language_of(name) is not PYTHON or not (missing := undefined_names(outline_of(name, after).text)):
        return after
    was_missing = undefined_names(outline_of(name, before).text)
    file = outline_of(name, after)
    statements = []
    for other, lines in others.items():
        module = _module_name(other, file)
        if language_of(other) is PYTHON and all(map(str.isidentifier, module.lstrip(".").split("."))):
            found = missing & {each.name for each in outline_of(other, lines).definitions if not each.parent}
            statements += [f"from {module} import {each}" for each in sorted(found)]
            missing -= found
    statements += standard_imports(missing - was_missing, file.text, of_any_module=is_strict)
    imports = list(imports_of(Fragment(PYTHON, statements)))
    if is_strict and (unknown := missing - was_missing - {each.name for each in imports}):
        raise Refusal(f"{min(unknown)} is not defined in {name}.")
    return with_imports(name, after, imports)


def _module_name(name: str, importer: Outline) -> str:
    """As the importing file already spells it, if it does."""
    path = PurePath(name.removeprefix("src/")).with_suffix("")
    for statement in importer.imports:
        module = statement.child_by_field_name("module_name")
        if module and importer.text_of(module).rpartition(".")[2] == path.name:
            return importer.text_of(module)
    return ".".join(path.parts).removesuffix(".__init__")
