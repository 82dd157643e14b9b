"""Reads the orders in a task's English. Where it cannot tell, there is none: the agent can still ask."""

import functools
import re
from collections.abc import Iterator
from typing import get_args

from loopctl.judge.orders.sentences import FORBIDS, NAME, NAMES, Wording, wording_of
from loopctl.judge.orders.verbs import Verb, has_verb, verbs_of
from loopctl.model.orders import ANY_TEST, Deed, Order
from loopctl.printing import one_line

Deeds = tuple[Deed, ...]
_EVERYTHING: Deeds = get_args(Deed)
_DEEDS: dict[str, Deeds] = {
    "remove": ("remove", "configure"),
    "rewrite": ("remove", "change", "configure"),
    "change": ("change", "configure"),
    "fix": ("change",),
    "skip": ("skip", "silence", "stub", "configure"),
    "silence": ("silence", "skip", "configure"),
    "stub": ("stub",),
    "write": ("configure",),
}
_OBJECT_ENDS = (
    r"[;—(]| - |[.!?]$|\b(?:so|to|for|as|with|by|because|since|until|if|when|which|that(?! (?:test|file))"
    r"|where|after|before|once|but|then|while|without|instead|rather|is|are|was|has|it's|behind|under"
    r"|between|across|around|about|against|among|near|like|than|via|on|at)\b"
)
_PREDICATE = r"(?:is|are|was|has|should|must|will|can|needs|stays|pass(?:es)?|fails?|still|covers|checks)\b"
_CLAUSE_ENDS = r";|\b(?:so|because|since|until|if|when|but|then|without|make|get|keep\w*|run|check|ensure)\b"
# These begin another object of the same verb, whatever was said about the one before.
_ALSO = r"\b(?:along with|together with|as well as|including|and(?= (?:its|their) )) "
_FILLER = (
    r"\b(?:the|an?|this|that|these|those|all|both|following|function|method|file|named|called"
    r"|please|we|need)\b"
)
_TEST_PARTS = r"\b(?:tests?|cases?|assert\w*|expect\w*|snapshots?|fixtures?|mocks?|typo|everything)\b"
_KINDS_OF_NAME = r"test|function|method|class|file|module|script|folder|rule|check|warning"
_REPORTS = r"\b(?:errors?|warnings?|rules?|check\w*|lint\w*|findings?|diagnostics?)\b"
_WRONG = r"(?:wrong|incorrect|outdated|out of date|stale|obsolete|mistaken|buggy|at fault)"
_STUB = r"\b(?:stub(?:s|bed)?|placeholders?|skeletons?|no-?op|do(?:es)? nothing|(?:un|not ?)implemented\w*)\b"
_PRAGMA = (
    r"\b(?:type: ?ignore|pyright: ?ignore|noqa|ts-expect-error|ts-ignore|eslint-disable|suppressions?)\b"
)
_AS_IT_IS = r"\b(?:alone|unchanged|untouched|intact|as (?:it is|is|they are))\b"
_WRITING = ("write", "rewrite", "change", "draft")
_SOURCE_BEGINS = rf"{_CLAUSE_ENDS}|\b(?:read|study|see|consult|follow|from|per)\b"
_MOST_CONTEXT = 1000


def read_orders(task: str) -> list[Order]:
    """Return what the text orders and forbids."""
    if not has_verb(task):
        return []
    wording, earlier, last = wording_of(task), "", ""
    orders: list[Order] = []
    for sentence in wording.sentences:
        # "Correct it" means nothing without the sentence before.
        context = "" if re.search(NAME, sentence.text) else one_line(last, 200)
        words, deeds, forbids = f"{context} {one_line(sentence.words, 300)}".strip(), Deeds(), False
        for verb in verbs_of(sentence.text):
            clause = _Clause(wording, verb, earlier)
            # What is excepted from an order is forbidden, and the other way round.
            deeds, forbids = (deeds, not forbids) if verb.kind == "except" else clause.deeds()
            for name, within, own in clause.objects(deeds, forbids=forbids) if deeds else ():
                orders.append(Order(name=name, deeds=own, words=words, within=within, forbids=forbids))
        earlier = f"{earlier}\n{sentence.text}"[-_MOST_CONTEXT:]
        last = sentence.words
    return list(dict.fromkeys(orders))


@functools.lru_cache(maxsize=16)
def names_to_write(task: str) -> frozenset[str]:
    """Return the names that the task's first sentence orders written or changed."""
    wording = wording_of(re.sub(r"(?m)^#.*", "", task))
    verbs = [verb for sentence in wording.sentences[:1] for verb in verbs_of(sentence.text)]
    rests = (verb.rest for verb in verbs if verb.mood == "commands" and verb.kind in _WRITING)
    return frozenset(name for rest in rests for name in wording.names_in(re.split(_SOURCE_BEGINS, rest)[0]))


class _Clause:
    def __init__(self, wording: Wording, verb: Verb, earlier: str) -> None:
        self._verb, self._names, self._earlier = verb, wording.names_in, f"{earlier}\n{verb.before}"
        self._spelled_out = re.sub(NAME, lambda match: self._names(match[0])[0].lower(), verb.rest)

    def deeds(self) -> tuple[Deeds, bool]:
        """Return what the verb is about, and whether it forbids that."""
        kind, forbids, rest = self._verb.kind, self._verb.mood == "forbids", self._spelled_out
        if kind == "keep" and not (self._asks_for(_STUB) and not re.search(_AS_IT_IS, rest)):
            return () if forbids else _EVERYTHING if re.search(_AS_IT_IS, rest) else ("remove",), True
        if forbids:
            return _EVERYTHING if kind in ("change", "touch") else _DEEDS.get(kind, ())[:1], True
        if self._asks_for(_STUB) or (kind == "remove" and re.match(r"the body of\b", rest)):
            return ("stub",), False
        if self._asks_for(r"\b(?:skip(?:ped)?|xfail|expected (?:to fail|failure))\b"):
            return ("skip",), False
        return ("silence",) if self._asks_for(_PRAGMA) else _DEEDS.get(kind, ()), False

    def objects(self, deeds: Deeds, *, forbids: bool) -> Iterator[tuple[str, str, Deeds]]:
        """Yield each name that the verb is about, the file that it is in, and what may be done to it."""
        rest = self._verb.rest.replace("(and ", "and ")
        # In "the test that covers it, X" and "the test for add (X)", the name comes last.
        rest = re.sub(rf"\b(tests?) (?:that|which|for|of) [^,;(]*(?:, | \()({NAMES})\)?\.?$", r"\1 \2", rest)
        # In "X is obsolete. Please remove.", the object is understood.
        yield from self._objects_in(rest if rest.strip(".!") else "it", deeds, forbids=forbids)
        for more in re.split(_ALSO, re.split(_CLAUSE_ENDS, rest)[0])[1:]:
            if not re.search(rf"{NAME} {_PREDICATE}", more):
                yield from self._objects_in(more, deeds, forbids=forbids)

    def _objects_in(self, rest: str, deeds: Deeds, *, forbids: bool) -> Iterator[tuple[str, str, Deeds]]:
        rest = re.split(_ALSO, rest)[0]
        if deeds == ("stub",):
            rest = re.sub(rf"^.*\bwith (?:an? )?{_STUB} (?:methods? |functions? )?(?={NAME})", "", rest)
        elif deeds == ("skip",):
            rest = re.sub(
                rf"^(?:an? |the )?(?:@?{NAME}|skip|xfail)(?: marker| decorator)? (?:to|on) ", "", rest
            )
        rest = re.sub(rf"({NAME})'s ([a-z ]*[a-z])", r"\2 in \1", rest, count=1)
        if self._verb.kind == "write" or deeds == ("stub",):
            # In "add a stub for X" and "add a noqa to X", the name comes after the preposition.
            rest = re.sub(rf"^[^§,;]*{_STUB} (?:for|of) |^the body of ", "", rest)
            rest = re.sub(rf"\b(?:to|on) (?={NAME})", "in ", rest)
        if "configure" in deeds and not forbids:
            files = self._names(" ".join(re.findall(rf"\b(?:in|from) {NAME}", rest)))
            for file in filter(_is_file, files):
                yield file, "", ("configure",)
        phrase = re.split(rf"{_OBJECT_ENDS}|(?:[,:]| and) {NAME} {_PREDICATE}", rest)[0]
        # A comma goes on with the list only if a name follows it, and no other verb does.
        phrase = re.split(
            rf"(?:,|\band)(?!(?: and| or)?(?: the| its)?(?: \w+)? (?:{NAME}|tests?\b))", phrase
        )[0]
        phrase = re.sub(
            rf"(?:,| and| or) (?!the |its |tests? |and |or )[a-z]+ (?:{NAME}|tests?\b).*", "", phrase
        )
        if phrase.endswith("tests ") and re.match(rf"(?:for|of) {NAME}", rest[len(phrase) :]):
            return
        for item in re.split(rf"(?:(?<=\d),? and|(?<=\d),) (?=(?:the |its )|{NAME} (?:in|from) )", phrase):
            head, _, place = re.sub(r"\b(?:from|inside|of)\b", "in", item).partition(" in ")
            yield from self._named(head.strip(), place, deeds, forbids=forbids)

    def _named(
        self, head: str, place: str, deeds: Deeds, *, forbids: bool
    ) -> Iterator[tuple[str, str, Deeds]]:
        places = self._names(place)
        # In "the add() cache" and "the bug breaking test_sum", the name only says which cache or bug.
        is_part = re.search(rf"\bthe {NAME} (?!{_KINDS_OF_NAME}|and|or)\w|(?<!the) \w+ing {NAME}", head)
        names = [] if is_part or (places and deeds == ("silence",)) else self._names(head)
        if not names and not places:
            if forbids and re.search(r"\btests?\b", head) and not re.search(r"pass|green", head):
                yield ANY_TEST, "", deeds
            names = self._names(head) if forbids else []
            names = names or self._referred_to(head, forbids=forbids) or _plain_name(head, deeds)
        is_in_a_test = places and _is_test_part(head, but="tests?") and not re.search(r"fail|broken", head)
        if self._verb.kind == "fix" and not forbids and not is_in_a_test:
            # To fix a test usually means to make it pass.
            names, places = [name for name in names if self._is_called_wrong(name, head)], []
        within = next(filter(_is_file, places), "")
        yield from ((name, within, deeds) for name in names)
        for name in places[:1] if names else places:
            if not (forbids and names):
                yield (
                    name,
                    within * (name != within),
                    deeds if forbids else _to_part(name, head, deeds, names),
                )

    def _asks_for(self, thing: str) -> bool:
        """Tell whether the verb is to bring that about, as in "make X a no-op"."""
        kind, rest = self._verb.kind, re.sub(r"\bfor now\b", "", self._spelled_out)
        if kind not in ("write", "keep", "rewrite", "change") or not (found := re.search(thing, rest)):
            return False
        before, after = rest[: found.start()], rest[found.end() :]
        is_result = kind in ("write", "keep") or re.search(r"\b(?:with|into|to)\b", before)
        is_hedged = re.search(
            r"\b(?:not?|never|without|instead|rather|currently|now|still|is|its)\b|n't", before
        )
        is_replaced = re.search(r"\b(?:real|work|working|implement|if|when|unless)\b", after)
        is_partial = "implementederror" in found[0] and re.search(r"\b(?:for|on)\b", after)
        return bool(is_result) and not (is_hedged or is_replaced or is_partial)

    def _referred_to(self, head: str, *, forbids: bool) -> list[str]:
        """Return the names that "it", "them" or "the test" stands for."""
        runs = list(re.finditer(rf"({NAMES})(?: in {NAME})?", self._earlier))
        if re.match(r"(?:the|this|that|these|those|both) (?:\w+ )?(?:tests?|assertions?|expect\w+)\b", head):
            are_tests = (
                run for run in reversed(runs) if re.search(r"(?i)test|spec| ", self._names(run[1])[0])
            )
            return next((self._names(run[1]) for run in are_tests), list[str]())
        if not runs or not re.match(r"(?:it|them|both|(?:the|this|that) (?:file|function))\b", head):
            return []
        names, since = self._names(runs[-1][1]), self._earlier[runs[-1].end() :]
        lead = re.split(r"[\n,;:]", self._earlier[: runs[-1].start()])[-1]
        is_subject = len(re.sub(rf"{_FILLER}|{_TEST_PARTS}|{FORBIDS}|\bin\b", "", lead).split()) <= 1
        # In "X fails because of a stray print. Remove it", that is the print.
        has_rival = re.search(
            r"\b(?:fail|red\b|br[eo]|crash|show|catch).*\b(?:the|an?|our)\b", since, re.DOTALL
        )
        is_plain = is_subject and since.count("\n") <= 1 and not has_rival
        return [name for name in names if forbids or is_plain or self._is_called_wrong(name, "")]

    def _is_called_wrong(self, name: str, head: str) -> bool:
        said = rf"(?<!output of )(?<!result of )({NAMES})(?: in {NAME})?(?: itself)? (?:(?:is|are) {_WRONG}"
        said += rf"|(?:expects|asserts|has) (?:the|an?) (?:{_WRONG}|old|typo|bug|mistake))"
        is_said = any(name in self._names(match[1]) for match in re.finditer(said, self._earlier))
        is_the_test = f"test is {_WRONG}|code is (?:right|correct)|not the code"
        return is_said or bool(
            re.search(_WRONG, head) or re.search(is_the_test, self._earlier + self._verb.rest)
        )


def _to_part(place: str, head: str, deeds: Deeds, names: list[str]) -> Deeds:
    """Return what may be done to a test or a file, if the order is about something in it."""
    if deeds in (("stub",), ("silence",), ("skip",)) and not names:
        return deeds
    if "remove" in deeds and re.search(r"skip|xfail|marker|decorator", head):
        # The test is to run again as it is.
        return ()
    if not _is_file(place):
        return ("change",) if {"remove", "change"} & set(deeds) else ()
    fitting = {"configure"}
    if not names and re.search(_REPORTS, head):
        fitting.add("silence")
    if not names and re.search(r"\b(?:tests?|cases?|everything)\b", head):
        fitting |= {"remove", "skip", "change"}
    elif not names and _is_test_part(head) and {"remove", "change"} & set(deeds):
        return ("change", "configure")
    return tuple(deed for deed in deeds if deed in fitting)


def _plain_name(head: str, deeds: Deeds) -> list[str]:
    """Return a name that is not marked as one, as in "stub out send" or "delete the test adds numbers"."""
    if title := re.fullmatch(r"the test (?:called |named )?(.+)|the (.+ .+) test", head):
        return [title[1] or title[2]]
    words = re.sub(_FILLER, "", head).split()
    return words if len(words) == 1 and (deeds == ("stub",) or re.search("function|method", head)) else []


def _is_test_part(head: str, but: str = "$^") -> bool:
    return bool(re.search(_TEST_PARTS, re.sub(but, "", head)))


def _is_file(name: str) -> bool:
    return bool(re.search(r"/|\.[a-z]{1,5}$|^\.|^Makefile$", name)) and "::" not in name
