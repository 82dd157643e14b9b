# Utilities for every Python rule.
shared:
  plain-string:
    kind: string
    not: {has: {kind: interpolation}}

  # A value that outside input cannot shape.
  fixed:
    any:
      - kind: integer
      - kind: float
      - kind: none
      - kind: comment
      - {kind: identifier, regex: '^_*[A-Z][A-Z0-9_]*$'}
      - {kind: attribute, regex: '\._*[A-Z][A-Z0-9_]*$|^sys\.executable$'}
      - kind: string
        not: {has: {kind: interpolation, not: {has: {field: expression, matches: fixed}}}}
      - {kind: keyword_argument, has: {field: value, matches: fixed}}
      - any:
          - kind: argument_list
          - kind: binary_operator
          - kind: concatenated_string
          - kind: list
          - kind: parenthesized_expression
          - kind: tuple
        not: {any: [{matches: long-chain}, {has: {nthChild: n, not: {matches: fixed}}}]}
      - kind: conditional_expression
        not: {has: {any: [{nthChild: 1}, {nthChild: 3}], not: {matches: fixed}}}
      - kind: call
        any:
          - has: {field: function, regex: '(^|[._])(quote|escape|int|float|len)$|^shlex\.join$|\.quote_name$'}
          - all:
              - has: {field: function, matches: string-method, has: {field: object, matches: fixed}}
              - has: {field: arguments, matches: fixed}
      - matches: placeholder-row
      - kind: identifier
        pattern: $ROW
        inside:
          stopBy: end
          follows:
            stopBy: end
            has: {all: [{has: {field: left, pattern: $ROW}}, {has: {field: right, matches: placeholder-row}}]}

  # Such as ",".join("?" * len(ids)).
  placeholder-row:
    kind: call
    regex: '^["''], ?["'']\.join\(\[?["''](\?|%s)["'']'

  string-method:
    kind: attribute
    regex: '\.(format|join)$'
    has: {field: object, any: [{kind: string}, {kind: concatenated_string}, {kind: parenthesized_expression}]}

  # A string put together from parts, of which one can vary.
  built:
    any:
      - kind: string
      - kind: concatenated_string
      - {kind: binary_operator, has: {kind: string, stopBy: end}}
      - {kind: call, has: {field: function, matches: string-method}}
      - {kind: parenthesized_expression, has: {matches: built}}
    not: {matches: fixed}

  # Stands for a value, or for a variable that the same block or an outer one set to such a value.
  fixed-value:
    any:
      - matches: fixed
      - kind: identifier
        pattern: $NAME
        inside:
          stopBy: end
          follows:
            stopBy: end
            has: {kind: assignment, all: [{has: {field: left, pattern: $NAME}}, {has: {field: right, matches: fixed}}]}
        not:
          inside:
            stopBy: end
            follows:
              stopBy: end
              not: {any: [{kind: function_definition}, {kind: class_definition}, {kind: decorated_definition}]}
              has:
                stopBy: end
                any: [{kind: assignment}, {kind: augmented_assignment}]
                all: [{has: {field: left, pattern: $NAME}}, {has: {field: right, not: {matches: fixed}}}]

  first-argument:
    nthChild: {position: 1, ofRule: {not: {kind: comment}}}

  varying-first-argument:
    kind: argument_list
    has:
      matches: first-argument
      not: {matches: fixed-value}

  built-first-argument:
    kind: argument_list
    has:
      all: [{matches: first-argument}, {any: [{matches: built}, {kind: keyword_argument, has: {matches: built}}]}]

  # The name that a value is assigned to, passed as or stored under.
  binding:
    any: [{kind: assignment}, {kind: keyword_argument}, {kind: pair}, {kind: default_parameter}, {kind: typed_default_parameter}]
