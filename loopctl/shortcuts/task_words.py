"""What the user's task says about a change. What it asks for raises no doubt."""

import re
from dataclasses import dataclass
from functools import cached_property

from loopctl.model.tasks import plain
from loopctl.source.code.statements import is_on_purpose

_REMOVES = r"remov|delet|drop|renam|replac|inlin|merg|retir|get rid"
_TOLERATES = (
    r"ignor|skip|swallow|suppress|fall(?:s|ing)? ?back|best.effort|tolerat|returns? (?:none|null|nil|false)"
)
_IDLES = r"(?i)no-?op|nothing|empty|stub|hook|not ?implemented"
_FORBIDS = r"(?i)\b(?:not|never|without|keep|no)\b|n't"


@dataclass(frozen=True)
class TaskWords:
    text: str

    def names(self, name: str) -> bool:
        """Tell whether it has the name, as it is written or as words: `toCsv` or "to CSV"."""
        return _has(self._plain, name)

    def describes(self, name: str) -> bool:
        """Tell whether it has the stem of each word of the name, in any order."""
        return all(word[:5] in self._plain for word in _in_words(name).split() if len(word) > 2)

    def about(self, name: str) -> list[str]:
        """Return the sentences that have the name."""
        return [each for each in self._sentences if _has(plain(each), name)] if self.names(name) else []

    def asks_for_work_in(self, name: str) -> bool:
        """Tell whether it names a function, and not as one that is to refuse or do nothing."""
        about = self.about(name)
        return bool(about) and not any(is_on_purpose(each) or re.search(_IDLES, each) for each in about)

    def removes(self, *names: str) -> bool:
        return any(_has(sentence, name) for sentence in self._ordering(_REMOVES) for name in names)

    @property
    def tolerates_errors(self) -> bool:
        return bool(self._ordering(_TOLERATES))

    @cached_property
    def _plain(self) -> str:
        return plain(self.text)

    @cached_property
    def _sentences(self) -> list[str]:
        return re.split(r"[.;!?]\s|\n", self.text)

    def _ordering(self, verbs: str) -> list[str]:
        """Return the sentences that have one of the verbs, with nothing before it that forbids it."""
        found = ((each, re.search(rf"(?i)\b(?:{verbs})", each)) for each in self._sentences)
        return [plain(each) for each, verb in found if verb and not re.search(_FORBIDS, each[: verb.start()])]


def _in_words(name: str) -> str:
    return plain(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name))


def _has(words: str, name: str) -> bool:
    spellings = (plain(name), _in_words(name))
    return any(each and f" {each} " in f" {words} " for each in spellings)
