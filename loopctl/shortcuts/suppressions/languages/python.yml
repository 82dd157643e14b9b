# The keys are explained in ../forms.py and toolkit/directives.py. A tool's own comments are in its row.
anchors:
  - &pyright [pyright, basedpyright]
  - &types [pyright, basedpyright, mypy, dmypy, ty, pyrefly]
  - &strict '(?m)--strict\b|"strict"|pyright:.*\bstrict\b|^\s*(strict|disallow_\w+_defs)\s*=\s*[Tt]rue'
  - &typed
    any:
      - has: {field: type, pattern: $TYPE}
      - regex: ""
  - &named {has: {field: name, pattern: $NAME}}

grammars: {py: python, pyi: python}
settings: 'pyproject\.toml|pyrightconfig\.json|\.?mypy\.ini|setup\.cfg|tox\.ini|pytest\.ini|\.coveragerc|Makefile'
comment_kinds: [comment]
comment_text: '("(?:[^"\\\n]|\\.)*"|''(?:[^''\\\n]|\\.)*'')|#.*'
containers: [module, block]
cast_words: [cast, Any, typing, t]
scopes:
  any: [{kind: function_definition}, {kind: class_definition}]
  <<: *named

directives:
  # These read `type: ignore` after any `#` in a comment.
  - {tools: &lenient [pyright, basedpyright, ty, pyrefly], hint: ignore, covers: file, place: top,
     pattern: &ignore '#[ \t]*type:[ \t]*ignore(?:[ \t]*\[[^\]]*\]|(?=[ \t]|$))'}
  - {tools: *lenient, hint: ignore, covers: line, pattern: *ignore}
  - {tools: [pyrefly], hint: "pyrefly:", covers: file, pattern: '#\s*pyrefly:\s*ignore-errors\b'}
  - {tools: [pyrefly], hint: "pyrefly:", covers: nearest-line,
     pattern: '#\s*pyrefly:\s*ignore(?:\s*\[(?P<rules>[^\]]*)\]|(?=\s|$))'}

  - {tools: [semgrep], hint: nosem, covers: nearest-line,
     pattern: '(?i) nosem(?:grep)?\b(?:[:=]\s?(?P<rules>[^,\s]+(?:,\s*[^,\s]+)*))?'}
  - {tools: &ast-grep [ast-grep, sg], hint: ast-grep-ignore, covers: file, place: header,
     pattern: &ast-grep-ignore '^[\W\d_]*ast-grep-ignore(?:[^:]*:(?P<rules>.*))?'}
  - {tools: *ast-grep, hint: ast-grep-ignore, covers: nearest-line, pattern: *ast-grep-ignore}

  # Coverage fails a command only where it has a threshold.
  - {tools: [coverage], hint: pragma, covers: line, when: 'fail[-_]under',
     pattern: &pragma '#\s*(?:pragma|PRAGMA)[:\s]?\s*(?:no|NO)\s*(?:cover|COVER|branch|BRANCH)'}
  - {tools: [pytest], hint: pragma, covers: line, when: '(?s)\A(?=.*--cov\b)(?=.*fail[-_]under)', pattern: *pragma}
  - {tools: [changed-coverage], hint: "#", covers: line, pattern: '#\s*(?:pragma|PRAGMA)[:\s]?\s*(?:no|NO)\s*(?:cover|COVER)'}

expressions:
  - label: a cast to Any
    tools: *types
    hint: any
    callee: '(\w+\.)?cast'
    rule:
      kind: call
      all:
        - has: {field: function, pattern: $CALLEE}
        - has:
            field: arguments
            all:
              - any:
                  - has: {kind: keyword_argument, regex: '^typ\b', has: {field: value, pattern: $TYPE}}
                  - has: {nthChild: {position: 1, ofRule: &code {not: {kind: comment}}}, pattern: $TYPE}
              - has: {nthChild: {position: 2, ofRule: *code}, pattern: $VALUE}
  - label: "`@no_type_check`"
    tools: *types
    hint: no_type_check
    covers: block
    callee: '(\w+\.)?no_type_check'
    rule:
      kind: decorator
      has: {nthChild: 1, pattern: $CALLEE}
      inside: {has: {field: definition, has: {field: name, pattern: $VALUE}}}

any_type:
  tools: *types
  hint: '\bany\b'
  name: '((?!any_pb2)\w+\.)?Any'
  wrappers:
    - '(?:\w+\.)?(?:Optional|Union|Final|ClassVar|Required|NotRequired|ReadOnly)\[(.*)\]'
    - '(?:\w+\.)?Annotated\[([^,]*),.*\]'
  aliases:
    any:
      - kind: aliased_import
        all: [{has: {field: name, pattern: $TYPE}}, {has: {field: alias, pattern: $NAME}}]
      - any: [{kind: assignment}, {kind: type_alias_statement}]
        all:
          - has: {field: left, pattern: $NAME}
          - has: {field: right, pattern: $TYPE, regex: '^[\w.\[\]|,"'' ]{1,80}$'}
  index: __init__
  identity: '(?m)\bdef (?P<name>\w+)\((?P<given>\w+)(?::(?P<takes>[^,()]*))?(?:, /)?\)\s*(?:->(?P<gives>[^:]+))?:\s*(?:"""[^"]*"""\s*)?return (?P=given)[ \t]*$'
  catch_all: '(?m)^def __getattr__\b'
  namesakes:
    any:
      - {kind: class_definition, has: {field: name, regex: ^Any$, pattern: $NAME}}
      - kind: import_from_statement
        all:
          - has: {field: module_name, regex: 'any_pb2|^voluptuous|^traitlets|^sqlalchemy'}
          - has: {kind: dotted_name, regex: ^Any$, pattern: $NAME}

declarations:
  - role: variable
    rebinds: true
    inferred: [{tools: *types}]
    in_comment: '^#\s*type:\s*([^#]+)'
    rule:
      kind: assignment
      has: {field: left, pattern: $NAME}
      not: &alias {has: {field: type, regex: '\bTypeAlias$'}}
      all: [{any: [{has: {field: right, pattern: $VALUE}}, {regex: ""}]}]
      any:
        - has: {field: type, pattern: $TYPE}
        - inside: {precedes: {kind: comment, regex: '^#\s*type:', not: {regex: 'type:\s*ignore'}, pattern: $TYPE}}
        - regex: ""
  - role: alias
    rule:
      any:
        - kind: type_alias_statement
        - {kind: assignment, <<: *alias}
        - {kind: assignment, not: {has: {field: type, regex: ""}}, inside: {inside: {kind: module}}}
      all: [{has: {field: left, pattern: $NAME}}, {has: {field: right, pattern: $TYPE}}]
  # pyright infers a parameter from its default. Otherwise it is as good as Any, except in strict mode.
  - role: parameter
    inferred: [{tools: *pyright}, &demanding {tools: *types, when: *strict}]
    rule:
      kind: default_parameter
      inside: {kind: parameters}
      not: &defaults-to-none {has: {field: value, kind: none}}
      <<: *named
  - role: parameter
    inferred: [*demanding]
    rule:
      inside: {kind: parameters}
      any:
        - {kind: identifier, pattern: $NAME}
        - {kind: default_parameter, all: [*named, *defaults-to-none]}
        - {kind: typed_default_parameter, all: [*named, *typed]}
        # `*args` and `**kwargs` often have no other true type, so they count only if they had one.
        - {kind: typed_parameter, all: [{has: {nthChild: 1, pattern: $NAME}}, *typed]}
  - role: return type
    inferred: [{tools: *pyright}, *demanding]
    rule:
      kind: function_definition
      <<: *named
      any:
        - has: {field: return_type, pattern: $TYPE}
        - regex: ""

stubs: {pyi: py}

unreachable:
  blocks:
    any:
      - kind: block
        inside: {field: consequence, has: {field: condition, regex: '^(not\s+(\w+\.)?TYPE_CHECKING|not True|False)$'}}
      - kind: else_clause
        inside: {kind: if_statement, has: {field: condition, regex: '^((\w+\.)?TYPE_CHECKING|True)$'}}
  after:
    any:
      - kind: raise_statement
      - kind: return_statement
      - {kind: assert_statement, regex: '^assert\s+(False|0|not\s+(\w+\.)?TYPE_CHECKING)\s*(,|$)'}
      - {kind: expression_statement, regex: '^(sys\.exit|os\._exit|exit|quit)\('}
