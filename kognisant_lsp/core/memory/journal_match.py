"""Whether a journal entry is really about a message. Full-text search finds candidates; this keeps few of them."""

import re

_WORD = re.compile(r"\w+(?:\.[a-z]{1,4}\b)?")
_IDENTIFIER = re.compile(r"[^\W_]_+[^\W_]|[a-z]{2}[A-Z][a-z]")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|(?<!s)s)$")
_ABOUT_THE_PAST = re.compile(r"\b(?:earlier|yesterday|previously|last (?:time|week)|did (?:we|i|you))\b", re.IGNORECASE)
_LONGEST_MESSAGE = 2000
_LEAST_SHARE = 1 / 3


def _stem(word: str) -> str:
    return _ENDING.sub("", word.casefold())


# Everyday English, what nearly every request about code says, and what every episode says.
_COMMON_WORDS = """
    about above actually after again all already also always and another any anything are around back bad because been
    before being below best better between both but came can cannot come could did didn does doesn doing don done down
    each earlier either else even ever every everything few first for from get getting give going good got had has have
    hello help her here hey him his how however instead into isn its just keep know last least less let like little
    look lot made make many may maybe mean might more most much must need never new next not nothing now off okay old
    once one only other our out over own please previously put really right said same say see seem shall she should
    since some something still such sure take tell than thank that the their them then there these they thing think
    this those though three through time today too tried try two under until use used using very want was way week well
    were what when where whether which while who whole why will with within without won would yes yesterday yet you your
    add app argument broken bug call check class code comment create decide delete docstring edit error explain fail
    failure faster file find fix folder function handle implement improve issue lib line main method module move name
    pass problem project read refactor remove rename replace return rewrite run running set show src test update value
    variable work write wrong
    accept agree answer ask change model propose
"""
_COMMON = frozenset(map(_stem, _COMMON_WORDS.split()))


def telling_words(text: str) -> list[str]:
    words = dict.fromkeys(_WORD.findall(text[:_LONGEST_MESSAGE]))
    return [word for word in words if len(word) > 2 and not word.isdigit() and _stem(word) not in _COMMON]


def relevance(message: str, note: str) -> int:
    """Score what two texts have in common, as 0 if it could be chance. An identifier counts as two words."""
    asked = {_stem(word): 2 if _IDENTIFIER.search(word) else 1 for word in telling_words(message)}
    noted = set(map(_stem, telling_words(note)))
    shared = sum(weight for stem, weight in asked.items() if stem in noted)
    least = 1 if _ABOUT_THE_PAST.search(message[:_LONGEST_MESSAGE]) else 2
    return shared if shared >= max(least, _LEAST_SHARE * min(len(asked), len(noted))) else 0
