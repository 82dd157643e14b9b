# Utilities for every JavaScript rule. They must hold in the TypeScript and TSX grammars too.
shared:
  # A value that outside input cannot shape.
  fixed:
    any:
      - kind: string
      - kind: number
      - kind: comment
      - {kind: identifier, regex: '^(_*[A-Z][A-Z0-9_]+|__dirname|__filename)$'}
      - {kind: member_expression, regex: '\.(_*[A-Z][A-Z0-9_]+|length)$|^process\.(execPath|pid)$'}
      - kind: template_string
        not: {has: {kind: template_substitution, has: {nthChild: n, not: {matches: fixed}}}}
      - any: [{kind: binary_expression}, {kind: parenthesized_expression}]
        not: {any: [{matches: long-chain}, {has: {nthChild: n, not: {matches: fixed}}}]}
      - kind: ternary_expression
        all: [{has: {field: consequence, matches: fixed}}, {has: {field: alternative, matches: fixed}}]
      - kind: call_expression
        has: {field: function, regex: '(?i-u)(quote|escape|sanitize|encodeURI)\w*$|^(Number|parseInt|parseFloat)$|\.toFixed$'}
      - matches: placeholder-row
      - kind: identifier
        pattern: $ROW
        inside:
          stopBy: end
          follows:
            stopBy: end
            has: {all: [{has: {field: name, pattern: $ROW}}, {has: {field: value, matches: placeholder-row}}]}

  # Such as ids.map(() => "?").join(",").
  placeholder-row:
    kind: call_expression
    has: {field: function, regex: '(=> *|\.fill\()(["'']\?["'']|`\$\$\{[[:word:] +]+\}`)\)\.join$'}

  # A string put together from parts, of which one can vary.
  built:
    any:
      - kind: template_string
      - kind: binary_expression
        all:
          - has: {field: operator, regex: '^\+$'}
          - has: {stopBy: end, any: [{kind: string}, {kind: template_string}]}
      - kind: call_expression
        has: {field: function, regex: '\.concat$', has: {field: object, kind: string}}
      - {kind: parenthesized_expression, has: {matches: built}}
    not: {matches: fixed}

  # Stands for a value, or for a constant that the same block or an outer one set to such a value.
  fixed-value:
    any:
      - matches: fixed
      - kind: identifier
        pattern: $NAME
        inside:
          stopBy: end
          follows:
            stopBy: end
            kind: lexical_declaration
            regex: '^const'
            has: {all: [{has: {field: name, pattern: $NAME}}, {has: {field: value, matches: fixed}}]}

  first-argument:
    nthChild: {position: 1, ofRule: {not: {kind: comment}}}

  varying-first-argument:
    kind: arguments
    has:
      matches: first-argument
      not: {matches: fixed-value}

  request-input:
    kind: member_expression
    regex: '^(req|request|ctx|ctx\.request)\.(query|params|body)\??\.[[:word:]]+$'

  # Request input as it came, alone or as a part of a string.
  tainted:
    any:
      - matches: request-input
      - any: [{kind: template_string}, {kind: template_substitution}, {kind: binary_expression}]
        all: [{not: {matches: long-chain}}, {has: {matches: tainted}}]
