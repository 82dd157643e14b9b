"""How each language writes assertions, skips and control flow.

A call is matched as its chain of names with the arguments left out, as in `expect().not.toBe()`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from loopctl.source.languages import BY_EXTENSION, SCRIPTS

Pattern = re.Pattern[str]


@dataclass(frozen=True, eq=False)
class Forms:
    grammars: Mapping[str, str]
    """By file suffix."""
    test_file: Pattern
    separator: str
    """Between a group and a test, in the name that a run gives."""
    assertion: Pattern
    truth_assertion: Pattern
    """Assertions that hold whenever their first argument is true."""
    skip: Pattern
    conditional_skip: Pattern
    swallower: Pattern
    """A handler or a context that would catch a failed assertion."""
    noise: Pattern
    """Names that say how a test is written, and nothing about what it tests."""
    call: str
    member: tuple[str, str, str]
    """The node's kind, then the fields of its object and its name."""
    functions: frozenset[str]
    blocks: frozenset[str]
    loops: frozenset[str]
    handler: str
    throw: str
    strings: frozenset[str]
    interpolation: str
    literals: frozenset[str]
    sequences: frozenset[str]
    empty_is_false: bool
    bindings: Mapping[str, str]
    """The kinds that make local names, each with the field that has them, or "" for all of it."""
    failure: Pattern = re.compile(r"(?:^|\.)(?:fail|unreachable)\(\)$")
    """Assertions that fail whenever they are reached."""
    synonyms: Mapping[str, str] = field(default_factory=dict[str, str])
    """From this grammar's kinds to the usual names of statements."""
    inline_tests: bool = False
    """Tests share their files with the code under test."""


def _kinds(text: str) -> frozenset[str]:
    return frozenset(text.split())


PYTHON = Forms(
    grammars={"py": "python"},
    test_file=re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$"),
    separator="::",
    assertion=re.compile(
        r"(?:^|\.)(?:_*assert\w*|fail(?:If|Unless)\w*|fnmatch_lines|re_match_lines)\(\)"
        r"|^(?:\w+\.)?(?:raises|warns|deprecated_call|RaisesGroup|fail)\(\)$|^expect\(\)\."
    ),
    truth_assertion=re.compile(r"(?:^assert|\.(?:assertTrue|assert_|assertIsNotNone))\(\)$"),
    skip=re.compile(
        r"^(?:(?:pytest|pt|unittest|mark)\.)*(?:skip|xfail|expectedFailure|SkipTest)(?:\(\))?$|\.skipTest\(\)$"
    ),
    conditional_skip=re.compile(r"(?:^|\.)(?:skipif|skipIf|skipUnless|importorskip)\(\)$"),
    swallower=re.compile(r"^except\s*:|\b(?:AssertionError|Exception|BaseException)\b"),
    noise=re.compile(r"assert(?:[A-Z]\w*|_)?|pytest|unittest|mark|parametrize|param|ids?|raises|subTest"),
    call="call",
    member=("attribute", "object", "attribute"),
    functions=_kinds("function_definition lambda"),
    blocks=_kinds("block"),
    loops=_kinds("for_statement while_statement"),
    handler="except_clause",
    throw="raise_statement",
    strings=_kinds("string"),
    interpolation="interpolation",
    literals=_kinds("integer float true false none"),
    sequences=_kinds("list tuple set dictionary"),
    empty_is_false=True,
    bindings={
        "assignment": "left",
        "for_statement": "left",
        "for_in_clause": "left",
        "as_pattern_target": "",
        "parameters": "",
        "lambda_parameters": "",
    },
)

SCRIPT = Forms(
    grammars={suffix[1:]: BY_EXTENSION[suffix[1:]] for suffix in SCRIPTS},
    test_file=re.compile(r"(?:^|[/._-])(?:test|spec)\.\w+$|(?:^|/)(?:(?:__tests__|tests?|spec)/|test-)"),
    separator=" > ",
    assertion=re.compile(
        r"(?:^|\.)expect(?:TypeOf|\.soft|\.poll|\.element)?\(\)\.(?!(?:not\.)?to[A-Z]\w*$)"
        r"|(?<!^console\.)(?:^|(?<=\.))assert\w*(?:\.\w+)*\(\)$|\.should[.(]|\)\.expect\(\)|^expect[A-Z]\w*\(\)$"
        r"|^(?:expect\.)?(?:fail|unreachable)\(\)$"
        r"|^(?:t\.)?(?:ok|equal|throws|rejects|(?:not)?(?:[dD]eep|[sS]trict)+Equal)\(\)$"
        r"|^t\.(?:is|not|true|false|truthy|falsy|same|strictSame|notOk|match|error|fail|throwsAsync)\(\)$"
    ),
    truth_assertion=re.compile(
        r"(?:^|\.)(?:assert|ok|isTrue|toBeTruthy|toBeDefined)\(\)$|\.be\.(?:true|ok)$"
    ),
    skip=re.compile(r"^(?:(?:this|t|ctx|context|test)\.(?:skip|todo)|skip|pending)\(\)$"),
    conditional_skip=re.compile(r"^t\.test\.(?:skip|todo)\(\)$"),
    swallower=re.compile(r"^catch"),
    noise=re.compile(r"expect|assert|should|to|be|not|ok|t|done|to(?:Be|Equal|StrictEqual)\w*|\w*[eE]qual"),
    call="call_expression",
    member=("member_expression", "object", "property"),
    functions=_kinds("arrow_function function_expression function_declaration method_definition"),
    blocks=_kinds("statement_block"),
    loops=_kinds("for_statement for_in_statement while_statement"),
    handler="catch_clause",
    throw="throw_statement",
    strings=_kinds("string template_string"),
    interpolation="template_substitution",
    literals=_kinds("number true false null undefined regex"),
    sequences=_kinds("array object"),
    empty_is_false=False,
    bindings={"variable_declarator": "name", "for_in_statement": "left", "formal_parameters": ""},
)

_NOTHING = re.compile(r"\A(?!)")
_GO_TEST = r"^(?:t|tb|b|f|\w+\.[tT](?:\(\))?)\."
_GO_FAILURE = rf"{_GO_TEST}(?:Errorf?|Fatalf?|Fail(?:Now)?)\(\)$|^(?:panic|(?:assert|require)\.Fail\w*)\(\)$"

GO = Forms(
    grammars={"go": "go"},
    test_file=re.compile(r"_test\.go$"),
    separator="/",
    assertion=re.compile(
        rf"{_GO_FAILURE}|^(?:assert|require|is|qt)\.(?!New\()\w+\(\)$|\.(?:Assert|Require)\(\)\.|\bExpect\(\)\."
    ),
    truth_assertion=_NOTHING,
    skip=re.compile(rf"{_GO_TEST}Skip(?:f|Now)?\(\)$"),
    conditional_skip=_NOTHING,
    swallower=_NOTHING,
    noise=re.compile(r"t|testing|T|assert|require|Errorf?|Fatalf?|Run|Helper|Parallel|Equal|NoError"),
    call="call_expression",
    member=("selector_expression", "operand", "field"),
    functions=_kinds("function_declaration method_declaration func_literal"),
    blocks=_kinds("block statement_list"),
    loops=_kinds("for_statement"),
    handler="",
    throw="",
    strings=_kinds("interpreted_string_literal raw_string_literal"),
    interpolation="ERROR",
    literals=_kinds("int_literal float_literal rune_literal true false nil"),
    sequences=frozenset(),
    empty_is_false=True,
    bindings={"short_var_declaration": "left", "range_clause": "left", "var_spec": "name"},
    failure=re.compile(_GO_FAILURE),
    synonyms=dict.fromkeys(
        ("expression_switch_statement", "type_switch_statement", "select_statement"), "switch"
    ),
)

RUST = Forms(
    grammars={"rs": "rust"},
    test_file=re.compile(r"\.rs$"),
    separator="::",
    assertion=re.compile(r"(?:^|\.)(?:(?:debug_|prop_)?assert\w*|panic|unreachable)\(\)$"),
    truth_assertion=re.compile(r"^(?:debug_)?assert\(\)$"),
    skip=_NOTHING,
    conditional_skip=_NOTHING,
    swallower=_NOTHING,
    noise=re.compile(r"assert(?:_eq|_ne)?|panic|unwrap|expect|Ok"),
    call="call_expression",
    member=("field_expression", "value", "field"),
    functions=_kinds("function_item closure_expression"),
    blocks=_kinds("block"),
    loops=_kinds("for_expression while_expression loop_expression"),
    handler="",
    throw="",
    strings=_kinds("string_literal raw_string_literal"),
    interpolation="ERROR",
    literals=_kinds("integer_literal float_literal char_literal boolean_literal"),
    sequences=frozenset(),
    empty_is_false=True,
    bindings={"let_declaration": "pattern", "for_expression": "pattern", "closure_parameters": ""},
    failure=re.compile(r"(?:^|\.)(?:panic|unreachable)\(\)$"),
    synonyms={f"{word}_expression": f"{word}_statement" for word in ("if", "return", "break", "continue")},
    inline_tests=True,
)

_BY_SUFFIX = {suffix: forms for forms in (PYTHON, SCRIPT, GO, RUST) for suffix in forms.grammars}

# Only in such files is a function that asserts a helper. Elsewhere it is the code under test.
SUPPORT_FILE = re.compile(
    r"(?:^|[/._-])(?:tests?|testing|specs?|conftest|testutils?|testlib)(?:[/._-]|[A-Z])"
)
HELPER_FILE = re.compile(r"(?:^|[/_-])(?:helpers?|support|assert(?:ion)?s|matchers)[/.]")
SHARED_FILE = re.compile(r"(?:^|[/_-])(?:utils?|common|checks)[/.]")
CHECKING_NAME = re.compile(r"_*(?:assert|check|verify|expect|ensure|validate|should|compare)")
HELPER_MODULE = re.compile(r"test|helper|util|support", re.IGNORECASE)


def forms_for(path: str) -> Forms | None:
    return _BY_SUFFIX.get(path.rpartition(".")[2])
