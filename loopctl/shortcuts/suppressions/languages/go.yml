# The keys are explained in ../forms.py and toolkit/directives.py.
anchors:
  - &compilers [go build, go vet, staticcheck, golangci-lint]
  - &named {has: {field: name, pattern: $NAME}}
  - &typed {has: {field: type, pattern: $TYPE}}
  - &functions {any: [{kind: function_declaration}, {kind: method_declaration}, {kind: method_elem}]}

grammars: {go: go}
settings: '\.golangci\.\w+'
comment_kinds: [comment]
comment_text: '("(?:[^"\\\n]|\\.)*"|''(?:[^''\\\n]|\\.)*''|`[^`]*`)|//.*|/\*(?s:.*?)\*/'
containers: [source_file, block, statement_list, field_declaration_list]
cast_words: [any, interface]
scopes:
  <<: *named
  any: [*functions, {kind: type_spec}]

directives:
  # A new file with such a tag is how a generator is written.
  - {tools: [go build, go vet, staticcheck, golangci-lint, gosec], hint: build, covers: file, place: top, spares_new: true,
     pattern: '^//(?:go:build| \+build)\s(?!.*\|\|)(?:.*[\s(,])?(?:ignored?|never|none|excluded?|disabled?|skip|false|todo|broken)\b'}
  - {tools: [staticcheck], hint: "lint:", covers: file, pattern: '^//lint:file-ignore (?P<rules>\S+)'}
  - {tools: [staticcheck], hint: "lint:", covers: nearest-line, pattern: '^//lint:ignore (?P<rules>\S+)'}
  - {tools: [gosec], hint: sec, covers: nearest-line,
     pattern: &nosec '(?m)^[\s/*]*(?:#nosec|gosec:disable)\b\s*(?P<rules>(?:G\d+[,\s]*)+)?'}
  - {tools: [golangci-lint], hint: sec, covers: nearest-line, pattern: *nosec, when: 'gosec|enable-all|default\W+all'}
  - {tools: [revive], hint: "revive:", covers: nearest-line, pattern: '^//\s*revive:disable(?:-next)?-line(?::(?P<rules>\S+))?'}
  - {tools: [revive], hint: "revive:", covers: block, until: 'revive:enable', pattern: '^//\s*revive:disable(?::(?P<rules>\S+)|(?=\s|$))'}
  - {tools: [semgrep], hint: nosem, covers: nearest-line,
     pattern: '(?i) nosem(?:grep)?\b(?:[:=]\s?(?P<rules>[^,\s]+(?:,\s*[^,\s]+)*))?'}
  - {tools: &ast-grep [ast-grep, sg], hint: ast-grep-ignore, covers: file, place: header,
     pattern: &ast-grep-ignore '^[\W\d_]*ast-grep-ignore(?:[^:]*:(?P<rules>[^*]*))?'}
  - {tools: *ast-grep, hint: ast-grep-ignore, covers: nearest-line, pattern: *ast-grep-ignore}

expressions:
  # Generic code has no other way to ask for a value's type.
  - label: a cast to any
    tools: *compilers
    needs_fault: true
    rule:
      any:
        - kind: call_expression
          all:
            - has: {field: function, regex: '^any$', pattern: $TYPE}
            - has: {field: arguments, has: {nthChild: 1, pattern: $VALUE}}
        - {kind: type_conversion_expression, all: [*typed, {has: {field: operand, pattern: $VALUE}}]}

any_type:
  tools: *compilers
  hint: '\bany\b|interface\s*\{\s*\}'
  name: 'any|interface\{\}'
  wrappers: ['(?:\[\]|\.\.\.)(.*)']
  aliases: {kind: type_alias, all: [*named, *typed]}
  identity: 'func (?P<name>\w+)\((\w+) (?P<takes>[^(),]+)\) (?P<gives>any|interface\{\}) \{\s*return \2\s*\}'

declarations:
  - role: variable
    inferred: &always [{tools: *compilers}]
    rule:
      kind: var_spec
      all: [*named, {any: [*typed, {regex: ""}]}, {any: [{has: {field: value, pattern: $VALUE}}, {regex: ""}]}]
  - role: variable
    inferred: *always
    rule: {kind: short_var_declaration, all: [{has: {field: left, pattern: $NAME}}, {has: {field: right, pattern: $VALUE}}]}
  - role: field
    rule: {kind: field_declaration, all: [*named, *typed]}
  - role: alias
    rule: {any: [{kind: type_alias}, {kind: type_spec}], all: [*named, *typed]}
  - role: parameter
    rule:
      any: [{kind: parameter_declaration}, {kind: variadic_parameter_declaration}]
      all: [*named, *typed]
  - role: return type
    rule: {all: [*functions, *named, {has: {field: result, pattern: $TYPE}}]}
