"""What the user's words allow a reply to take away.

Words only ever allow: a request in other words gets a refusal, or keeps the code, and never loses any. A model can
always delete by replying with a diff.
"""

import re
from dataclasses import dataclass
from functools import cached_property

_REMOVE = (
    r"(?:\b(?:remove|delete|drop|strip|erase|inline|get rid of|take out|supprime[rz]?|enl[eè]ve[rz]?|elimina[r]?"
    r"|borra[r]?|quita[r]?|remova|remover|rimuovi|entferne|l[öo]sche|удали(?:те|ть)?|убери(?:те)?)\b"
    r"|删除|删掉|移除|去掉|削除|삭제|제거)"
)
_REMOVE_AFTER_THE_NAME = r"(?:を削除|を消|[을를] ?(?:삭제|제거)|删掉|删除|entfernen|löschen)"
_RESHAPE = r"\b(?:merge|combine|split|convert|turn|move)\b"
_SHORTEN = r"\b(?:shorten|shorter|summari[sz]e|condense|trim|cut|only keep|keep only|comment out)\b"
_KIND = (
    r"(?:function|method|class|helper|definition|test|field|constant|key|section"
    r"|struct|type|funci[oó]n|fonction|funktion|функцию|метод|函数|方法|関数)(?:e?s)?"
)
_FILLER = (
    rf"(?:[\s`'\"]|\b(?:the|this|these|that|all|any|both|old|unused"
    rf"|dead|private|duplicated?|la|el|le|die)\b|{_KIND}){{0,12}}"
)
_NAME = r"[\w.#$-]*\w(?:\(\))?"
_ENDS_THERE = (
    r"""[`'"]?\s*(?:$|[,.;!\n。]|(?:and|into|to|as|since|because|it|which"""
    r"""|entirely)\b|(?:from|in) \S+\.\w|from (?:the|this) (?:file|class|module))"""
)
_RENAME = re.compile(
    r"\b(?:re)?nam(?:e|es|ing)\b|\bcall it\b|renomm|renombr|umbenenn|переимен|重命名|改名|名前|이름", re.IGNORECASE
)
_DENIAL = re.compile(r"\b(?:do not|don't|don’t|never|without)\b[^.,;\n]*|不要[^。，\n]*", re.IGNORECASE)
_MOST_CHARACTERS = 4000


@dataclass(frozen=True)
class Request:
    text: str = ""

    def names(self, name: str) -> bool:
        return bool(re.search(rf"(?<![A-Za-z0-9_]){re.escape(name)}(?![A-Za-z0-9_])", self.text))

    def speaks_of(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._wishes, re.IGNORECASE))

    @property
    def removes_something(self) -> bool:
        return self.speaks_of(f"{_REMOVE}|{_REMOVE_AFTER_THE_NAME}|{_SHORTEN}")

    @property
    def removes_definitions(self) -> bool:
        """As in "remove the unused functions", which leaves the choice to the model."""
        return self.speaks_of(rf"{_REMOVE}(?: (?:the|all|any|unused|dead|duplicated?))+ (?:{_KIND}|code){_ENDS_THERE}")

    def removes(self, name: str) -> bool:
        """Whether the definition itself is to go, and not a call of it or a line in it."""
        return self._governs(_REMOVE, name) or self.speaks_of(
            rf"(?<![A-Za-z0-9_]){re.escape(name)}{_FILLER}{_REMOVE_AFTER_THE_NAME}"
        )

    def reshapes(self, name: str) -> bool:
        """Whether the definition is to become something else, as in "merge a and b"."""
        of_all = rf"{_RESHAPE} (?:it|them|this|these|both)(?: two)?(?: {_KIND})?{_ENDS_THERE}"
        return self._governs(_RESHAPE, name) or self.speaks_of(of_all)

    def moves(self, name: str) -> bool:
        return self._governs(r"\bmove\b", name)

    def replaces(self, name: str) -> bool:
        return self.removes(name) or self.speaks_of(rf"\b(?:replace|rename|instead of){_FILLER}{re.escape(name)}\b")

    @property
    def renames_something(self) -> bool:
        return bool(_RENAME.search(self._wishes))

    def renames(self, old: str, new: str) -> bool:
        return self.renames_something and self.names(old) and self.names(new)

    def _governs(self, verb: str, name: str) -> bool:
        others = rf"(?:{_NAME}[`'\"]?(?:,? and |, ){_FILLER}){{0,8}}"
        own = rf"(?:\w+(?:\.|::))?{re.escape(name)}(?:\(\))?[`'\"]?(?:\s?{_KIND})?"
        return self.names(name) and self.speaks_of(rf"{verb}{_FILLER}{others}{own}{_ENDS_THERE}")

    @cached_property
    def _wishes(self) -> str:
        return _DENIAL.sub("", self.text[:_MOST_CHARACTERS])
