"""The languages whose tests can be read."""

from loopctl.source.tests.forms import Forms
from loopctl.source.tests.go import GO
from loopctl.source.tests.python import PYTHON
from loopctl.source.tests.rust import RUST
from loopctl.source.tests.script import SCRIPT

_BY_SUFFIX = {suffix: forms for forms in (PYTHON, SCRIPT, GO, RUST) for suffix in forms.grammars}


def forms_for(path: str) -> Forms | None:
    return _BY_SUFFIX.get(path.rpartition(".")[2])
