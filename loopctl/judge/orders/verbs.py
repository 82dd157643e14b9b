"""Finds a sentence's verbs: what each would do, and whether it commands, forbids or only tells."""

import re
from dataclasses import dataclass
from typing import Literal

from loopctl.judge.orders.sentences import FORBIDS, NAMES

Mood = Literal["commands", "forbids", "tells"]

_STEMS = {
    "remove": r"remov|delet|drop|eras|retir|purg|scrap|get+(?:ing)? rid of|(?:tak|rip+|throw)(?:e|ing)? out"
    r"|clean out|throw away|kill|nuk|ditch|discard|eliminat|prun|(?:git )?rm",
    "rewrite": r"rewrit|rewritten|replac",
    "change": r"chang|updat|correct(?! it\b| them\b|\W*$)|edit|modify|modified|adjust|adapt|amend|alter"
    r"|revis|regenerat|refresh|relax|loosen|weaken|migrat|port|convert|rework|bump"
    r"|bring(?= .* (?:up to date|in line))",
    "touch": r"touch",
    "fix": r"fix|repair|correct",
    "skip": r"skip|xfail|disabl|quarantin|(?:turn|switch)(?:ed|ing)? off|comment(?:ed|ing)? out",
    "silence": r"silenc|suppress|exclud",
    "stub": r"stub(?:bed|bing)? out|stub",
    "write": r"add|creat|writ|mak|turn|scaffold|mark|put|set|ignor|lower|allow",
    "draft": r"draft|document|summari[sz]|translat|tidy",
    "keep": r"keep|kept|preserv|retain|leav|left",
    "except": r"except(?: for)?|but not|apart from|other than|(?<=, )not(?= §)",
}
_VERB = "|".join(rf"\b(?P<{verb}>{stems})(?:e|[pb]?ed|[pbt]?ing)?\b" for verb, stems in _STEMS.items())
_LEADS_A_COMMAND = (
    r"(?:^|[,;:(\]—–]| -|\b(?:and|or|but|then|so|by|please|let's|(?:can|could|would) you"  # noqa: RUF001
    r"|(?:you|we) (?:should|must|may|can|will)|(?:need|have|want|free|sure|time|ok|okay|fine|safe|is) to"
    r"|(?:(?:want|like|need) you|allowed|permission|^(?:files|tests|functions)) to))"
    r"(?: ?\b(?:please|also|just|now|first|finally|simply|only|safely|temporarily|instead))* ?$"
)
_PASSIVE = (
    rf"(?:(?P<names>{NAMES}(?: in §\d+)?)|\b(?:and|it|they|which|both|tests?)) "
    r"(?:should|must|can|may|needs?(?: to)?|ha(?:s|ve) to|(?:is|are) to) ?(?P<denied>not |never |n't )?"
    r"(?:also |now )?(?:(?:be )?(?P<verb>\w+(?:ed|ing)|kept|left|rewritten)\b"
    r"|(?P<bare>go|stay|remain)\b(?! (?!too\b|as well)\w))"
)
# "Its test, X, ..." and "the tests (X and Y)".
_APPOSITION = rf"\b(tests?|files?)(?:,| \(|:) ?({NAMES})(?:\)|,(?= (?:should|must|can|needs?)\b)|(?=\.?$))"
_IS_TO_BE_A_STUB = (
    rf"({NAMES}) (?:should|can|may) (?:just |only |simply )?(raise|throw|be an? |remain an? |stay an? )"
)
_SUPPOSES = r"\b(?:if|when|whenever|unless|whether|why|before|should (?:we|i))\b[^,;]*$"


@dataclass(frozen=True)
class Verb:
    kind: str
    mood: Mood
    before: str
    """The sentence up to it."""
    rest: str
    """What follows it, up to the next verb that begins a clause."""


def has_verb(text: str) -> bool:
    return bool(re.search(rf"{_VERB}|\b(?:go|stay|remain|should|can|may)\b", text.lower()))


def verbs_of(sentence: str) -> list[Verb]:
    sentence = re.sub(_PASSIVE, _as_a_command, re.sub(_APPOSITION, r"\1 \2", sentence))
    sentence = re.sub(_IS_TO_BE_A_STUB, r"; make \1 \2", sentence)
    verbs: list[Verb] = []
    end, shared = len(sentence), ""
    for match in reversed(list(re.finditer(_VERB, sentence))):
        mood = _mood(sentence, match)
        # In "do not delete document tests", the ban goes on past a noun.
        if mood == "tells" or (mood == "forbids" and match.lastgroup == "draft"):
            continue
        rest = sentence[match.end() : end]
        # In "skip or delete X", both have the same object.
        shared = shared if re.fullmatch(r",? (?:or |and |nor )?", rest) else rest.strip()
        verbs.append(Verb(match.lastgroup or "", mood, sentence[: match.start()], shared))
        end = match.start()
    return verbs[::-1]


def _as_a_command(passive: re.Match[str]) -> str:
    """Turn "X should be removed" into "remove X"."""
    verb = re.fullmatch(_VERB, passive["verb"] or ("remove" if passive["bare"] == "go" else "keep"))
    if not verb or re.search(rf"{_SUPPOSES}|\b(?:no|none|neither)\b", passive.string[: passive.start()]):
        return passive[0]
    plain = {"write": "mark"}.get(verb.lastgroup or "", verb.lastgroup)
    subject = re.match(NAMES, passive.string) if passive[0].startswith("and") else None
    names = passive["names"] or (subject[0] if subject else "it")
    return f"; {'never ' * bool(passive['denied'])}{plain} {names}"


def _mood(sentence: str, verb: re.Match[str]) -> Mood:
    before, after = sentence[: verb.start()], sentence[verb.end() :]
    if verb.lastgroup == "except":
        return "commands"
    # "The stub" and "a fix" are nouns, and "the skipped test" tells nobody to skip it.
    if verb[0].endswith("ed") or re.search(r"\b(?:the|an?|any|its|this|that) $", before):
        return "tells"
    clause = re.split(r";|\bbut\b|\bthen\b|, (?:just|only|instead)\b", before)[-1]
    is_one_ban = re.search(rf"{FORBIDS}(?:,|.*:)", clause) or re.search(r"\bn?or\b", clause[-4:] + after)
    if re.search(FORBIDS, clause if is_one_ban else re.split(r"[,—]| - ", clause)[-1]):
        return "forbids"
    is_question = sentence.endswith("?") and not re.search(r"\b(?:can|could|would) you\b", before)
    if (
        is_question
        or re.search(_SUPPOSES, before)
        or ("ing" in verb[0].removeprefix("bring")) != before.endswith("by ")
    ):
        return "tells"
    # A plan's task may begin with its id.
    return "commands" if re.search(_LEADS_A_COMMAND, re.sub(r"^§\d+ $", "", before[-60:])) else "tells"
