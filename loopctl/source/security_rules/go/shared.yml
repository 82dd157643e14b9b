# Utilities for every Go rule.
shared:
  text:
    any: [{kind: interpreted_string_literal}, {kind: raw_string_literal}]

  # A value that outside input cannot shape, by its look alone.
  literal:
    any:
      - matches: text
      - kind: int_literal
      - kind: comment
      - {kind: identifier, regex: '^[A-Z][A-Z0-9_]+$'}
      - kind: call_expression
        has: {field: function, regex: '(?i-u)(quote|escape|sanitize|placeholders)\w*$|^(len|strconv\.(Itoa|Format\w+)|strings\.Repeat)$'}
      - kind: call_expression
        has: {field: function, regex: '^strings\.Join$'}
        regex: '(?i-u)^strings\.Join\(\w*(placeholder|marks|binds)'
      # With no verb for text, only numbers get in.
      - matches: sprintf
        has: {kind: argument_list, has: {nthChild: 1, matches: text, not: {regex: '%[-+#0-9.\[\]]*[svq]'}}}

  sprintf:
    kind: call_expression
    has: {field: function, regex: '^fmt\.Sprintf$'}

  # Constants have no spelling of their own, and may be in another file. So a name varies only if a function
  # declares it, as a parameter or with a value that is not a literal.
  variable:
    kind: identifier
    pattern: $NAME
    inside:
      stopBy: end
      any:
        - has: {kind: parameter_list, has: {has: {kind: identifier, pattern: $NAME}}}
        - has: {kind: range_clause, has: {field: left, has: {pattern: $NAME}}}
        - has: {field: initializer, matches: sets-name}
        - follows: {stopBy: end, matches: sets-name}
  sets-name:
    any:
      - any: [{kind: short_var_declaration}, {kind: assignment_statement}]
        all: [{has: {field: left, has: {pattern: $NAME}}}, {has: {field: right, has: {nthChild: n, not: {matches: literal}}}}]
      - kind: var_declaration
        not: {inside: {kind: source_file}}
        has: {all: [{has: {kind: identifier, pattern: $NAME}}, {has: {field: value, has: {nthChild: n, not: {matches: literal}}}}]}

  varying:
    not: {matches: literal}
    any:
      - matches: variable
      - any: [{kind: selector_expression}, {kind: index_expression}, {kind: slice_expression}]
        has: {field: operand, any: [{regex: '^os\.Args$'}, {matches: varying}]}
      - all:
          - any: [{kind: binary_expression}, {kind: parenthesized_expression}]
          - any: [{matches: long-chain}, {has: {matches: varying}}]
      - {matches: sprintf, has: {kind: argument_list, has: {matches: varying}}}
      - {kind: call_expression, not: {matches: sprintf}}

  # A string put together from parts, of which one can vary.
  built:
    any:
      - matches: sprintf
      - {kind: binary_expression, has: {field: operator, regex: '^\+$'}}
    matches: varying

  request-input:
    kind: call_expression
    has: {field: function, regex: '\.(URL\.Query\(\)\.Get|FormValue|PostFormValue|PathValue|(Post)?Form\.Get)$'}

  # Request input as it came, alone or as a part of a string or a path.
  tainted:
    any:
      - matches: request-input
      - {kind: binary_expression, not: {matches: long-chain}, has: {matches: tainted}}
      - kind: call_expression
        all:
          - has: {field: function, regex: '^(fmt\.Sprintf|(file)?path\.Join)$'}
          - has: {kind: argument_list, has: {matches: tainted}}
