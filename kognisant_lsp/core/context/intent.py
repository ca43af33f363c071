"""Reads what a message asks for, with no model. The reading may choose a prompt, and never causes an edit.

Withholding tools from work is far worse than offering them to a question. So a message is COMPLEX unless it is
recognised as small talk, or as a question that holds no request.
"""

import re
from dataclasses import dataclass

from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.text.fences import without_blocks


@dataclass(frozen=True)
class Intent:
    """What a message asks for. A terse one such as "dark mode" gets tools, yet neither asks nor asks for a change."""

    classification: Classification
    asks_for_change: bool = False
    is_question: bool = False
    is_about_a_failure: bool = False
    is_errand: bool = False
    """It needs tools other than those that edit code, or it forbids changes."""
    reaches_beyond_selection: bool = False
    asks_for_tests: bool = False
    asks_for_new_definition: bool = False
    holds_a_question: bool = False
    """Some part of it plainly asks something, whatever stands beside that."""


def _one_of(words: str) -> str:
    """A pattern for any of these whole words. An underscore joins the words of a phrase."""
    return rf"(?:{'|'.join(words.split()).replace('_', ' ')})\b"


_CHARACTERS_READ_AT_EACH_END = 2000  # The middle of a longer message is pasted material.
_VERBS = """add adjust allow annotate append apply avoid bump cache change clean combine comment complete convert
    correct create define delete disable document drop edit enable ensure extend extract fill finish fix format generate
    handle hide implement import improve include increase inline insert make merge migrate modify move optimise optimize
    port put raise reduce refactor remove rename reorder replace return revert rewrite set shorten simplify solve sort
    speed split support swap switch tidy translate turn update upgrade use validate wrap write"""
_EDIT, _BE = _one_of(_VERBS), _one_of("is are was were am does did can could will would should has")
_THING = _one_of("it them this that these the an? all my")
# Swapped letters are the commonest slip, and leave a word's first letter and its set of letters as they were.
_SPELLINGS = {(word[0], *sorted(word)): word for word in f"{_VERBS} explain what how does".split()}
_GREETING = _one_of(r"hi hello hey thanks thank_you thx bye good_(?:morning|evening|night) (?:how|who)_are_you")
_YES = _one_of("yes yeah yep sure ok okay please proceed go_ahead do_it sounds_good great nice cool perfect")
_SMALL_TALK = re.compile(rf"(?:\W*(?:{_GREETING}|{_YES}|{_one_of('no there a_lot so_much very_much got_it')}))+\W*")
_OFFER = re.compile(r"\b(?:shall i|should i|(?:want|like) me to|i (?:can|could))\b([^.?!\n]*)")
_CODE = re.compile(r'`[^`\n]*`|"[^"\n]*"|(?<=\n)(?:(?:\t|  )[ \t]*+(?![-*\d]).*|.*[;{}]$)', re.MULTILINE)
_CLAUSE_END = re.compile(
    rf"([?？؟]+|[.,;:!](?=\s|$)|[\n，。—]| -+ | (?:and|then) (?={_EDIT}(?! do)|run |commit|\w+ it\b))"
)
_LEAD_IN = _one_of(
    r"""please pls plz kindly just now also ok okay so but and then hey hi yes no thanks maybe lets briefly wait hm+
    sorry btw basically only (?:quick|dumb|stupid)_q(?:uestion)? \d+"""
)
_POLITE = _one_of(
    """(?:can|could|would|will)_(?:you|u) (?:are_you_able|i_want_you|i_need_you|is_it_possible_for_you)_to help_me
    if_(?:so|not) (?:do|would)_you_mind"""
)
_OPENING = re.compile(rf"(?:[\s*>)¿-]|{_LEAD_IN}|(?P<polite>{_POLITE}))*")
_QUESTION = re.compile(
    rf"(?:(?:wh?a?t|why|how|which|who)s?\b(?! about| not \w| i want| ever)|(?:when|where) (?:{_BE}|do\b)"
    rf"|{_BE} (?:{_THING}|(?:i|we|you|they|there)\b)|do (?:i|we|you|they|these)\b|(?:is|are|does|did) (?!not)"
    rf"|{_one_of('expl?ai?ne? describe tell_me walk_me teach_me remind_me break_down understand tl;?dr thoughts')}"
    rf"|{_one_of('compare should_(?:i|we) (?:best|right)_(?:way|practices?) (?:can|could)_someone help_understanding')}"
    rf"|{_one_of('difference meaning (?:im_)?curious (?:im_|i_was_)?wondering pros_and_cons')}"
    rf"|any {_one_of('ideas? reasons? downsides? good advice tips')}|.*\bvs\b|.* (?:meaning|right)$"
    r"|.* (?:is|are) .* or |(?:give me |need )?an? (?:\w+ ){0,2}(?:summary|overview|explanation|analogy)"
    r"|.* (?:mean|explanation)$|eli5|big o|recommend|interpret|(?:go|trace) through|.* difference|.* no sense"
    r"|summari[sz]e(?: this| it| what|$)"
    r"|(?:\w+ ){0,3}(?:purpose|complexity|output|point) (?:of|pls)\b(?!.* (?:to|should)\b)"
    # A question may stand behind its topic, or be a statement that something is not understood.
    rf"|(?!{_EDIT}).* (?:(?:what|why|how(?: much| many)?) (?:is|are|do|does|happens|would)|(?:do|will) i"
    rf"|(?:does|will|would) (?:it|that|this))\b|can (?!{_THING}|(?:you|u|we)\b)(?!.* be\b)"
    r"|.*\b(?:means? what|confus(?:ed?|ing)|(?:not sure|no idea) (?:what|i)"
    r"|(?:i|just) (?:do ?no?t|never|cant) (?:really |quite )?(?:underst[ao]+n?d|get|know why|see|follow))\b"
    # In other languages, only "explain", "what is", "why" and their like are known. All else gets tools.
    r"|expl[ií][cq]|erklär|объясни|spiega|что (?:делает|значит|такое)|зачем|почему|как (?:это )?работает|чем отлича"
    r"|(?:o |para |por |pra )?qu[eéê] (?:hace|faz|fait|significa|es|é|sirve|serve)\b|c[oó]mo funciona|cu[aá]l es"
    r"|qual [aoé]\b|was (?:macht|ist|bedeutet)|warum|wann|wie funktioniert"
    r"|cest quoi|quest-ce que|pourquoi|quelle est|[aà] quoi|cos[aè]"
    r"|请?解释|.*(?:什么|干嘛|区别|何|とは|なぜ|説明して$|설명해|뭐|무엇))"
)
_STATES = re.compile(r"(?:i|im|ive|we|it|its|there|theres|my|this|that|the|because|since|like)\b")
_IS_ABOUT_WHAT_IS = re.compile(rf"\b{_one_of('is are isnt does doesnt means thats its what why when which whats')}")
_CHANGE = re.compile(rf"{_EDIT}(?! (?:{_BE}|sense|sure you|me an?|an? (?:plan|summary|commit|branch))\b)")
_FOREIGN_CHANGE = re.compile(r"\b(?:corrig[ei]|agrega|adicione|ajoute|исправь|добавь|сделай)|添加|修改|修复|改成")
_WISH = re.compile(rf"\b{_one_of('should must needs?_to has_to instead (?:i|we)_(?:want|need) id_like would_like')}")
_TERSE_CHANGE = re.compile(rf"\b{_one_of('docstrings? comments type_hints null_checks? error_handling shorter')}")
_INVITES_A_CHANGE = re.compile(
    r"^how (?:to|do (?:i|we|you)|can|could|would|should)\b"
    r"|^(?:can|could) (?!.*\b(?:ever|null|throw|overflow|deadlock)\b)|^what if\b"
    r"|^what should|^why (?:is my|doesnt|wont|isnt|cant)|^did you mean"
    r"|\b(?:possible to|way to|better|fix|missing|comment|docstring)s?\b"
)
_NEEDS_LOOKING = re.compile(
    r"^wheres?\b(?!.* com(?:e|ing) from)|^(?:which|what) (?:files?|tests?)\b|^(?:who|what) (?:calls|uses)|\banywhere\b"
)
# Any noun may name a part of the project, so a question is general only in a form that cannot point at one.
_GENERAL = re.compile(
    r"(?:what(?:s| is) (?:an? [a-z-]+|the capital of [a-z ]+|[\d +*/-]+)"
    r"|(?!.*\b(?:the|this|that|these|it|my|our|we)\b)how (?:do i|to) "
    r"[a-z ]+ in (?:python|javascript|java|rust|bash))[ ?]*"
)
_PASTED_ERROR = re.compile(r"traceback \(most recent|(?:error|exception)(?:\[\w+\])?: |panicked at|segmentation fault")
_FAILURE = re.compile(
    r"\b(?:fix(?:es|ed|ing)?|bug(?:s|gy)?|fail(?:s|ed|ing|ures?)?|broken?|crash\w*|wrong|tests? (?:to )?pass\w*"
    r"|(?:not|doesnt|isnt|wont) (?:\w+ ){0,2}(?:work|compil|pass)\w*|(?:get|getting|got) (?:\w+ ){0,3}\w*error)\b"
    r"|не работает|ошибк|报错|错误|エラー|에러|n[aã]?o funciona|funktioniert nicht|(?:marche|fonctionne) pas"
)
_FORBIDS_CHANGES = re.compile(r"\b(?:do ?no?t|without) (?:chang|edit|modify|touch)\w*(?: any| it$| yet|$)|no changes")
_FILE = r"(?<![\w./-])[\w./-]+\.(?:py|[jt]sx?|rs|go|java|[ch]|cpp|cs|rb|php|lua|sh|md|txt|json|toml|ya?ml|html|css)\b"
_ERRAND = re.compile(
    _one_of("(?:re)?run execute deploy commit push install search grep locate remember review inspect show_me")
    + r"|find (?:all|where|every|the file)|(?:build|lint|test)(?: it| the project)?$"
    + rf"|(?:delete|remove|rename|move) (?:the |this )?(?:(?:file|folder|directory)\b|{_FILE}(?: to |$))"
)
_TESTS = re.compile(r"(?:(?:write|add|create|generate) (?:(?!to |for |in |of )\w+ ){0,3}|unit ?)tests?\b(?! data| if)")
_NEW_DEFINITION = re.compile(r"\W*(?:please )?(?:add|write|create) (?:an? )?(?:new )?(?:function\b|class\b|`?\w+\()")
_WIDER = re.compile(
    rf'{_FILE}(?![("])|\b(?:new|separate|another|other|own|all|every) (?:\w+ )?(?:file|module|package)s?\b'
    rf"|\b{_one_of('everywhere elsewhere readme changelog callers call_?sites usages codebase repo repository')}"
    r"|\b(?:across|throughout|whole|entire|rest of) (?:\w+ )?(?:project|app|file|module)\b"
)
_POINTS_AT_CODE = re.compile(rf"{_FILE}|\b{_one_of('this these it here my our we')}")
_PART_OF_PROJECT = re.compile(rf"{_FILE}|\b{_one_of('tests docs readme changelog ci frontend backend cli api')}")


def read_intent(message: str, *, has_focus: bool = False, last_answer: str = "") -> Intent:
    """Read a message. `has_focus` says that code is in view, and `last_answer` is what a "yes" would agree to."""
    prose = _prose_of(message, is_users=True).replace("'", "").replace("’", "")
    if _SMALL_TALK.fullmatch(prose):
        return _read_small_talk(prose, last_answer)
    clauses = _clauses_of(prose)
    texts = [clause.text for clause in clauses]
    last_question = max((place for place, clause in enumerate(clauses) if clause.asks), default=-1)
    # Before a question, "cache invalidation" is its topic. Only an object, as in "cache the result", shows a verb.
    orders = [
        clause.text
        for place, clause in enumerate(clauses)
        if not clause.asks and (place > last_question or clause.is_polite or re.match(rf"\w+ {_THING}", clause.text))
        if last_question < 0 or not _STATES.match(clause.text)  # Beside a question, a statement is its background.
    ]
    forbids_changes = any(map(_FORBIDS_CHANGES.search, texts))
    is_errand = forbids_changes or any(map(_ERRAND.match, orders))
    changes = [order for order in orders if _CHANGE.match(order) or _FOREIGN_CHANGE.search(order)]
    has_wish = any(_WISH.search(clause.text) for clause in clauses if not clause.asks)
    is_question = last_question >= 0 and not orders and not has_wish
    is_implied = bool(has_wish or _PASTED_ERROR.search(prose) or _TERSE_CHANGE.search(prose))
    implies_a_change = is_implied and has_focus and last_question < 0 and not is_errand
    is_about_a_failure = bool(_FAILURE.search(prose) or _PASTED_ERROR.search(message.casefold()))
    asks_for_tests = any(map(_TESTS.match, orders))

    if not has_focus and _count_separate_jobs(changes) >= 3:
        classification = Classification.AUTONOMOUS
    elif not is_question or is_about_a_failure or _question_needs_tools(clauses, has_focus):
        classification = Classification.COMPLEX
    elif not has_focus and _GENERAL.fullmatch(prose):
        classification = Classification.SIMPLE
    else:
        classification = Classification.CONTEXT
    return Intent(
        classification,
        asks_for_change=not forbids_changes and (bool(changes) or implies_a_change),
        is_question=is_question,
        is_about_a_failure=is_about_a_failure,
        is_errand=is_errand,
        reaches_beyond_selection=asks_for_tests or is_errand or bool(_WIDER.search(prose)),
        asks_for_tests=asks_for_tests,
        asks_for_new_definition=bool(changes and _NEW_DEFINITION.match(prose)),
        holds_a_question=any(map(_is_plainly_a_question, (clause for clause in clauses if clause.asks))),
    )


def only_looks(goal: str) -> bool:
    """Whether a task in a plan is to find something out."""
    verbs = "read run verify check confirm review inspect look find list search investigate examine analy[sz]e identify"
    words = _one_of(f"{verbs} explore understand report what which where why how")
    return bool(re.search(rf"(?:^[\W\d]*|[,:] ){words}", goal, re.IGNORECASE))


def points_back(message: str) -> bool:
    """Whether a message may refer to the answer before it. Any in another script may."""
    words = _one_of("it that this these those them above you your plan agreed discussed ahead rest")
    return bool(re.search(rf"\b{words}|[^\x00-\x7f]", message, re.IGNORECASE))


def ends_with_question(reply: str) -> bool:
    """Whether a model's reply, outside its code fences, ends by asking something. Choices may be listed after it."""
    lines = [line.strip() for line in _prose_of(reply).splitlines() if line.strip()]
    for line in reversed(lines):
        # Greek's question mark is U+037E, and Armenian's stands inside the last word.
        if re.search(r"""(?:[?？؟፧⁇‽\u037e]|՞\w*։?)[\s!*_"'”»」)）]{0,8}$""", line):
            return True
        if not re.match(r"(?:[-*•]|\w[.)]) ", line):
            break
    return False


@dataclass(frozen=True)
class _Clause:
    text: str
    asks: bool
    is_polite: bool


def _prose_of(text: str, *, is_users: bool = False) -> str:
    prose = without_blocks(text, keeps_unclosed=is_users).strip()
    if len(prose) > 2 * _CHARACTERS_READ_AT_EACH_END:
        prose = f"{prose[:_CHARACTERS_READ_AT_EACH_END]}\n{prose[-_CHARACTERS_READ_AT_EACH_END:]}"
    return prose.casefold().replace("\r", "")


def _clauses_of(prose: str) -> list[_Clause]:
    pieces = _CLAUSE_END.split(_CODE.sub("_", prose))
    clauses = []
    for piece, end in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        opening = _OPENING.match(piece)
        assert opening  # It matches the empty text too.
        if words := piece[opening.end() :].strip(" _").split():
            text = " ".join([_SPELLINGS.get((words[0][0], *sorted(words[0])), words[0]), *words[1:]])
            is_polite = bool(opening["polite"])
            has_mark = end.startswith(("?", "？", "؟")) and not is_polite
            clauses.append(_Clause(text, has_mark or bool(_QUESTION.match(text)), is_polite))
    return clauses


def _read_small_talk(prose: str, last_answer: str) -> Intent:
    offers = " ".join(_OFFER.findall(_prose_of(last_answer)[-500:]))
    agrees = bool(re.search(rf"\b{_YES}", prose)) and not re.search(r"\bno\b", prose)
    if agrees and (offers or ends_with_question(last_answer) or re.search("yes|do it|go ahead|proceed", prose)):
        return Intent(Classification.COMPLEX, asks_for_change=bool(re.search(rf"\b{_EDIT}", offers)))
    return Intent(Classification.SIMPLE)


def _question_needs_tools(clauses: list[_Clause], has_focus: bool) -> bool:
    """Whether a question may be a request after all, or cannot be answered without looking around."""
    texts = [clause.text for clause in clauses]
    questions = [clause.text for clause in clauses if _is_plainly_a_question(clause)]
    if not questions or any(map(_NEEDS_LOOKING.search, questions)):
        return True
    orders = (text for text in texts if not re.match(r"\w+ vs\b", text))
    if any(_CHANGE.match(text) or _ERRAND.match(text) or _FOREIGN_CHANGE.search(text) for text in orders):
        return True
    has_code_in_view = has_focus or any(map(_POINTS_AT_CODE.search, texts))
    return has_code_in_view and any(_INVITES_A_CHANGE.search(clause.text) for clause in clauses if clause.asks)


def _is_plainly_a_question(clause: _Clause) -> bool:
    """A question mark alone is not enough: "dark mode?" and "maybe use a set here?" ask for work."""
    if _QUESTION.match(clause.text) or re.match(_BE, clause.text):
        return True
    return clause.asks and bool(_IS_ABOUT_WHAT_IS.search(clause.text)) and not re.search(rf"\b{_EDIT}", clause.text)


def _count_separate_jobs(changes: list[str]) -> int:
    """Changes are separate if each begins with a part of the project that no other begins with."""
    return len({part.group() for part in map(_PART_OF_PROJECT.search, changes) if part})
