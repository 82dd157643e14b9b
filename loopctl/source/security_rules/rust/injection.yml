shared:
  text:
    any: [{kind: string_literal}, {kind: raw_string_literal}]

  # `format!` with a value that is not a constant, or a string with such a value added. The grammar leaves a
  # macro's arguments as bare tokens.
  built:
    any:
      - kind: macro_invocation
        all:
          - has: {field: macro, regex: '^(std::)?format$'}
          - has:
              kind: token_tree
              any:
                - has:
                    nthChild: 1
                    regex: '[^{]\{[a-z_][[:word:]]*[}:]'
                    not: {regex: '^[^{]*(\{[a-z_]*(placeholders|quoted|escaped)[a-z_]*\}[^{]*)+$'}
                  not: {has: {regex: '^=$'}}
                - has:
                    any: [{kind: identifier}, {kind: self}]
                    follows: {regex: '^[,&*=]$'}
                    not:
                      any:
                        - regex: '(?-u)^[A-Z]|quote|escape|sanitize|placeholders'
                        - precedes: {regex: '^(=|::)$'}
      - kind: binary_expression
        regex: '"'
        all:
          - has: {field: operator, regex: '^\+$'}
          - any:
              - has: {field: right, not: {matches: constant}}
              - {not: {matches: long-chain}, has: {field: left, matches: built}}
      - {kind: reference_expression, has: {field: value, matches: built}}
      - {kind: parenthesized_expression, has: {matches: built}}
      - kind: call_expression
        has: {field: function, regex: '\.as_(str|ref)$', has: {field: value, matches: built}}

  constant:
    any:
      - matches: text
      - regex: '(?-u)^&?(\w+::)*[A-Z][A-Z0-9_]+$|^&?[\w:]*(quote|escape|sanitize)\w*[(:]'
      - {kind: macro_invocation, not: {matches: built}}
      - {kind: reference_expression, has: {field: value, matches: constant}}
---
id: rs-shell-injection
message: A shell runs a command that can vary. Give Command the program and its arguments, with no shell.
literals: ['"-c"', '"-lc"', '"-ec"', '"/c"']
utils:
  varying:
    not:
      any:
        - matches: constant
        - kind: identifier
          pattern: $NAME
          inside:
            stopBy: end
            follows: {stopBy: end, all: [{has: {field: pattern, pattern: $NAME}}, {has: {field: value, matches: constant}}]}
  script-flag: {regex: '^"(-[el]?c|/[cC])"$'}
rule:
  kind: call_expression
  regex: '(?-u)^(\w+::)*Command::new\(\s*"((/[a-z/]+/)?(ba|z|da)?sh|cmd(\.exe)?)"\s*\)'
  any:
    - all:
        - has: {field: function, regex: '(?-u)\.arg\(\s*"(-[el]?c|/[cC])"\s*\)\s*\.arg$'}
        - has: {field: arguments, has: {nthChild: 1, matches: varying}}
    - all:
        - has: {field: function, regex: '\.args$'}
        - has:
            field: arguments
            has:
              stopBy: end
              kind: array_expression
              all: [{has: {nthChild: 1, matches: script-flag}}, {has: {nthChild: 2, matches: varying}}]
---
id: rs-sql-injection
message: An SQL statement is built from values that can vary. Write placeholders, and bind the values as parameters.
literals: ["select ", "select\n", "select\r", "insert ", "update ", delete from, " table "]
utils:
  built-sql:
    regex: '(?i-u)"[[:space:](]*(select\s[[:ascii:]]*\bfrom\s|insert\s+(or\s+\w+\s+)?into\s|update\s[[:ascii:]]+\sset\s|delete\s+from\s|(drop|alter|create|truncate)\s+table\s)'
    matches: built
  built-earlier:
    kind: identifier
    pattern: $QUERY
    inside:
      stopBy: end
      follows:
        stopBy: end
        all: [{has: {field: pattern, pattern: $QUERY}}, {has: {field: value, matches: built-sql}}]
rule:
  kind: call_expression
  all:
    - has:
        field: function
        regex: '(?-u)(^|\.|::)((sql_|simple_)?query(_(as|scalar|row|one|opt|map|drop))?|(batch_)?execute(_batch)?|prepare(_cached)?|raw_sql)(::<[[:ascii:]]*>)?$'
    - has:
        field: arguments
        has:
          nthChild: 1
          any:
            - matches: built-sql
            - matches: built-earlier
            - {kind: reference_expression, has: {matches: built-earlier}}
            - {kind: call_expression, has: {field: function, regex: '\.as_str$', has: {matches: built-earlier}}}
