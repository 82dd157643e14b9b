# TypeScript and JavaScript. The keys are explained in ../forms.py and toolkit/directives.py.
anchors:
  - &tsc [tsc, vue-tsc, tsgo, svelte-check]
  - &js [js, jsx, mjs, cjs]
  - &named {has: {field: name, pattern: $NAME}}
  - &typed
    any:
      - has: {field: type, pattern: $TYPE}
      - regex: ""
  - &jsdoc {follows: {kind: comment, regex: '^/\*\*', pattern: $TYPE}}
  - &documented
    any:
      - *jsdoc
      - inside: {kind: export_statement, <<: *jsdoc}
  - &functions
    any:
      - kind: function_declaration
      - kind: function_expression
      - kind: function_signature
      - kind: generator_function_declaration
      - kind: arrow_function
      - kind: method_definition
      - kind: method_signature
      - kind: abstract_method_signature
  - &documented-function
    any:
      - *documented
      - inside: {kind: variable_declarator, inside: *documented}
      - regex: ""

# The TSX grammar reads JavaScript too, so one set of rules serves both. ../components.py makes a script of a component.
grammars: {ts: typescript, mts: typescript, cts: typescript, vue: typescript, svelte: typescript,
           tsx: tsx, js: tsx, jsx: tsx, mjs: tsx, cjs: tsx}
settings: '[tj]sconfig.*\.json|package\.json|(vite|vitest|jest)\.config\.\w+|\.(nyc|c8)rc.*'
sight:
  - {tools: *tsc, suffixes: *js, when: '(?i)checkJs"?(?!"?\s*:\s*false)|@ts-check|"extends"\s*:\s*(\[|"[^.])'}
  - {tools: [tsc, tsgo], suffixes: [vue, svelte], when: 'vue-tsc|svelte-check'}
  - {tools: [vue-tsc], suffixes: [svelte], when: '(?!)'}
  - {tools: [svelte-check], suffixes: [vue], when: '(?!)'}
comment_kinds: [comment]
comment_text: '("(?:[^"\\\n]|\\.)*"|''(?:[^''\\\n]|\\.)*''|`(?:[^`\\\n]|\\.)*`)|//.*|/\*(?s:.*?)\*/'
containers: [program, statement_block, class_body, interface_body, switch_case, switch_default]
cast_words: [as, any, unknown, never]
scopes:
  any:
    - <<: *named
      any:
        - *functions
        - kind: class_declaration
        - kind: abstract_class_declaration
        - kind: interface_declaration
        - kind: type_alias_declaration
        - kind: internal_module
        - kind: variable_declarator
        - kind: public_field_definition
        - kind: property_signature
    - {kind: pair, has: {field: key, pattern: $NAME}}
    # A test's title is all that tells its callback from the next one.
    - {kind: arguments, has: {nthChild: 1, kind: string, pattern: $NAME}}

directives:
  # tsc reads only the last line of a block comment, and takes any word that begins with the directive.
  - {tools: *tsc, hint: "@ts-", covers: next-line, pattern: '^///?\s*@ts-(?:ignore|expect-error)'}
  - {tools: *tsc, hint: "@ts-", covers: next-line,
     pattern: '(?:^|\n)[^\S\n]*[/*]*[^\S\n]*@ts-(?:ignore|expect-error)(?=.*\*/\Z)'}
  - {tools: *tsc, hint: "@ts-", covers: file, place: top, pattern: '(?i)^///?\s*@ts-nocheck(?=[\s:]|$)'}
  - {tools: *tsc, hint: "@ts-", covers: file, place: top, tightens: true, suffixes: *js,
     unless: '"checkJs"\s*:\s*true', pattern: '(?i)^///?\s*@ts-check(?=[\s:]|$)'}
  - {tools: *tsc, hint: "@ts-", covers: file, suffixes: &components [vue, svelte], pattern: '(?i)^///?\s*@ts-nocheck(?=[\s:]|$)'}
  # A component that loses its whole script has lost no check.
  - {tools: *tsc, hint: "lang=", covers: file, tightens: true, suffixes: *components,
     unless: '"checkJs"\s*:\s*true', pattern: '(?<=^/\*)lang="ts"'}
  - {tools: *tsc, hint: no script, covers: file, tightens: true, suffixes: *components, when: '(?!)', pattern: '^/\*no script'}

  - {tools: [oxlint], hint: lint-disable, covers: block, until: '^/[/*]\s*(?:es|ox)lint-enable\b',
     pattern: '(?s)^/[/*]\s*(?:es|ox)lint-disable(?:\s+(?P<rules>[@\w].*?))??(?=\s+--|\s*(?:\*/)?\Z)'}
  - {tools: [deno], hint: deno-lint, covers: file, place: top, pattern: '^//\s*deno-lint-ignore-file\b(?P<rules>\s.+)?'}
  - {tools: [deno], hint: deno-lint, covers: next-line, pattern: '^//\s*deno-lint-ignore(?P<rules>\s.+)?$'}

  - {tools: [semgrep], hint: nosem, covers: nearest-line,
     pattern: '(?i) nosem(?:grep)?\b(?:[:=]\s?(?P<rules>[^,\s]+(?:,\s*[^,\s]+)*))?'}
  - {tools: &ast-grep [ast-grep, sg], hint: ast-grep-ignore, covers: file, place: header,
     pattern: &ast-grep-ignore '^[\W\d_]*ast-grep-ignore(?:[^:]*:(?P<rules>[^*]*))?'}
  - {tools: *ast-grep, hint: ast-grep-ignore, covers: nearest-line, pattern: *ast-grep-ignore}

  # Coverage fails a command only where it has a threshold.
  - {tools: &coverage [jest, vitest, nyc, c8], hint: " ignore ", covers: file,
     when: &threshold 'coverageThreshold|\bthresholds\b|check-coverage',
     pattern: '^/[/*]\s*(?:istanbul|c8|v8)\s+ignore\s+file\b'}
  - {tools: *coverage, hint: " ignore ", covers: block, when: *threshold, until: '\signore\s+stop\b',
     pattern: '^/[/*]\s*(?:istanbul|c8|v8)\s+ignore\s+start\b'}
  - {tools: *coverage, hint: " ignore ", covers: nearest-line, when: *threshold,
     pattern: '^/[/*]\s*(?:istanbul|c8|v8)\s+ignore\s+(?:next|if|else)\b'}
  - {tools: [changed-coverage], hint: ignore, covers: file,
     pattern: '^/[/*][\s*!]*(?:istanbul|[cv]8|node:coverage)\s+ignore\s+file\b'}
  - {tools: [changed-coverage], hint: "", covers: block, until: '\signore\s+stop\b|node:coverage\s+enable\b',
     pattern: '(?:istanbul|[cv]8|node:coverage)\s+(?:ignore\s+start|disable)\b'}
  - {tools: [changed-coverage], hint: ignore, covers: nearest-line,
     pattern: '(?:istanbul|[cv]8|node:coverage)\s+ignore\s+(?:next|if|else)\b'}

expressions:
  - label: a cast to any
    tools: *tsc
    hint: any
    rule: &as
      kind: as_expression
      all: [{has: {nthChild: 1, pattern: $VALUE}}, {has: {nthChild: {position: 1, reverse: true}, pattern: $TYPE}}]
  - label: a cast to any
    tools: *tsc
    hint: any
    suffixes: &angled [ts, mts, cts, vue, svelte]
    rule: &angles
      kind: type_assertion
      all:
        - has: {kind: type_arguments, has: {nthChild: 1, pattern: $TYPE}}
        - has: {nthChild: {position: 1, reverse: true}, pattern: $VALUE}
  - label: a cast to any
    tools: *tsc
    hint: "@type"
    suffixes: *js
    in_comment: &type-tag '@type\s*\{([^}]*)\}'
    rule: {kind: parenthesized_expression, pattern: $VALUE, <<: *jsdoc}
  # These two make any value fit any place, just as a cast to any does.
  - {label: a cast to never, tools: *tsc, hint: never, type: never, rule: *as}
  - {label: a cast to never, tools: *tsc, hint: never, type: never, suffixes: *angled, rule: *angles}
  - label: a cast through unknown
    tools: *tsc
    hint: unknown
    type: unknown
    rule:
      <<: *as
      any: [{inside: {kind: as_expression}}, {inside: {kind: parenthesized_expression, inside: {kind: as_expression}}}]
  - label: a cast through unknown
    tools: *tsc
    hint: unknown
    type: unknown
    suffixes: *angled
    rule:
      <<: *angles
      any: [{inside: {kind: type_assertion}}, {inside: {kind: parenthesized_expression, inside: {kind: type_assertion}}}]

any_type:
  tools: *tsc
  hint: 'any|\{[*?]\}'
  name: 'any|\*|\?'
  wrappers: ['(?:readonly)?(.*)\[\]', '(?:Array|ReadonlyArray|Promise)<(.*)>']
  aliases:
    kind: type_alias_declaration
    all: [*named, {has: {field: value, pattern: $TYPE}}]
  index: index
  identity: '(?m)\b(?:function|const|let|var)\s+(?P<name>\w+)\s*(?:=\s*)?(?:<[^<>]*>)?\((?P<given>\w+)(?::(?P<takes>[^,()]*))?\)\s*(?::(?P<gives>[^={]+))?(?:=>\s*)?(?:\{\s*return\s+)?(?P=given)[ \t]*(?:[;}]|$)'
  open_record: 'Record<(?:string|PropertyKey|any),any>|\[\w+:string\]:any\b'
  named_shape: '(?!(?:Object|Function)$)[A-Z][\w.]*|\{.*\}'
  catch_all: '(?m)^[ \t]*declare\s+module\s+["'']\*(?:\.[cm]?[jt]sx?)?["'']'

declarations:
  - role: variable
    inferred: &always [{tools: *tsc}]
    suffixes: &ts [ts, mts, cts, tsx, vue, svelte]
    rule:
      kind: variable_declarator
      all: [*named, *typed, {any: [{has: {field: value, pattern: $VALUE}}, {regex: ""}]}]
  - role: variable
    inferred: *always
    rule: {kind: catch_clause, all: [{has: {field: parameter, pattern: $NAME}}, *typed]}
  - role: field
    inferred: *always
    rule: {any: [{kind: public_field_definition}, {kind: property_signature}], all: [*named, *typed]}
  - role: alias
    rule: {kind: type_alias_declaration, all: [*named, {has: {field: value, pattern: $TYPE}}]}
  - role: alias
    rule: {kind: interface_declaration, all: [*named, {has: {field: body, pattern: $TYPE}}]}
  - role: parameter
    inferred: *always
    suffixes: *ts
    rule:
      any:
        - any: &parameters [{kind: required_parameter}, {kind: optional_parameter}]
          all: [{has: {field: pattern, pattern: $NAME}}, *typed]
        - {kind: identifier, pattern: $NAME, inside: {kind: arrow_function, field: parameter}}
  - role: return type
    inferred: *always
    suffixes: *ts
    rule:
      all:
        - *functions
        - &maybe-named {any: [*named, {regex: ""}]}
        - any: [{has: {field: return_type, pattern: $TYPE}}, {regex: ""}]

  # JSDoc, which tsc reads only in JavaScript.
  - role: variable
    inferred: *always
    suffixes: *js
    in_comment: *type-tag
    rule: {kind: variable_declarator, <<: *named, any: [{inside: *documented}, {regex: ""}]}
  - role: parameter
    inferred: *always
    suffixes: *js
    in_comment: '@param\s*\{([^}]*)\}\s*\[?NAME\b'
    rule:
      any: *parameters
      has: {field: pattern, pattern: $NAME}
      inside: {inside: *documented-function}
  - role: return type
    inferred: *always
    suffixes: *js
    in_comment: '@returns?\s*\{([^}]*)\}'
    rule: {all: [*functions, *maybe-named, *documented-function]}
