id: js-shell-injection
message: A shell runs a command that can vary. Use execFile or spawn with an array of arguments, and no shell option.
literals: [child_process, shelljs]
names:
  shell-runner: [child_process.exec, child_process.execSync, shelljs.exec]
  process-runner: [child_process.spawn, child_process.spawnSync, child_process.execFile, child_process.execFileSync]
rule:
  kind: call_expression
  any:
    - all:
        - has: {field: function, matches: shell-runner}
        - has: {matches: varying-first-argument}
    - all:
        - has: {field: function, matches: process-runner}
        - has:
            field: arguments
            any:
              - has: {kind: object, has: {kind: pair, regex: '^shell: *(true$|["''])'}}
                any:
                  - matches: varying-first-argument
                  - has: {kind: array, has: {nthChild: n, not: {matches: fixed-value}}}
                  - has: {kind: identifier, nthChild: 2, not: {matches: fixed}}
              - regex: '^\([[:space:]]*["''](/[a-z/]+/)?(ba|z|da)?sh["''],[[:space:]]*\[["'']-l?c["'']'
                has: {kind: array, has: {nthChild: 2, not: {matches: fixed-value}}}
---
id: js-sql-injection
message: An SQL statement is built from values that can vary. Write placeholders, and pass the values as parameters.
literals: ["select ", "select\n", "select\r", "insert ", "update ", delete from, " table "]
utils:
  built-sql:
    regex: '(?i-u)["''`][[:space:](]*(select\s[[:ascii:]]*\bfrom\s|insert\s+(or\s+\w+\s+)?into\s|update\s[[:ascii:]]+\sset\s|delete\s+from\s|(drop|alter|create|truncate)\s+table\s|(where|and|order by)\s[\w. ]+(=|like))'
    matches: built
rule:
  kind: call_expression
  all:
    - has:
        field: function
        regex: '(^|\.)(query|execute|exec|raw|prepare|run|all|get|each|unsafe|\$queryRawUnsafe|\$executeRawUnsafe)$'
    - has:
        kind: arguments
        has:
          matches: first-argument
          any:
            - matches: built-sql
            - kind: identifier
              pattern: $QUERY
              inside:
                stopBy: end
                follows:
                  stopBy: end
                  has:
                    any:
                      - all: [{has: {field: name, pattern: $QUERY}}, {has: {field: value, matches: built-sql}}]
                      - all: [{has: {field: left, pattern: $QUERY}}, {has: {field: right, matches: built-sql}}]
---
id: js-nosql-injection
message: The database runs a where-clause that can vary as JavaScript. Use ordinary query operators.
literals: [$where]
rule:
  kind: pair
  all:
    - has: {field: key, regex: '^["'']?\$where["'']?$'}
    - has: {field: value, any: [{matches: built}, {matches: request-input}]}
---
id: js-code-injection
message: Text that can vary is run as JavaScript. Parse it with JSON.parse, or look the action up in a map.
literals: [eval(, eval (, new function, = function(, runin, settimeout, setinterval]
names:
  evaluator: [eval, window.eval, globalThis.eval, vm.runInThisContext, vm.runInNewContext, vm.runInContext]
rule:
  any:
    - kind: call_expression
      all:
        - has: {field: function, matches: evaluator}
        - has: {matches: varying-first-argument}
    - any:
        - {kind: new_expression, has: {field: constructor, regex: '^Function$'}}
        - {kind: call_expression, has: {field: function, regex: '^Function$'}}
      has: {kind: arguments, has: {nthChild: {position: 1, reverse: true}, not: {matches: fixed-value}}}
    - kind: call_expression
      all:
        - has: {field: function, regex: '^(window\.)?set(Timeout|Interval)$'}
        - has: {kind: arguments, has: {all: [{matches: first-argument}, {matches: built}]}}
---
id: js-html-injection
message: A value that can vary is inserted as HTML. Set textContent, or sanitize the value first.
literals: [innerhtml, outerhtml, insertadjacenthtml, document.write]
utils:
  existing-html: {kind: member_expression, regex: '\.(inner|outer)HTML$'}
  varying-html:
    not:
      any:
        - matches: fixed-value
        - matches: existing-html
        - kind: binary_expression
          all: [{has: {field: left, matches: existing-html}}, {has: {field: right, matches: fixed}}]
        - {kind: identifier, regex: '(?i-u)^(safe|clean|sanitized|escaped)'}
        - {kind: call_expression, has: {field: function, regex: '^JSON\.stringify$|createHTML$'}}
        # A tagged template does its own escaping.
        - {kind: call_expression, has: {field: arguments, kind: template_string}}
rule:
  any:
    - any: [{kind: assignment_expression}, {kind: augmented_assignment_expression}]
      all:
        - has: {field: left, regex: '\.(inner|outer)HTML$'}
        - has: {field: right, matches: varying-html}
    - kind: call_expression
      all:
        - has: {field: function, regex: '\.insertAdjacentHTML$|^document\.write(ln)?$'}
        - has: {kind: arguments, has: {nthChild: {position: 1, reverse: true}, matches: varying-html}}
    - kind: pair
      all:
        - has: {field: key, regex: '^__html$'}
        - has: {field: value, matches: varying-html}
---
id: js-unsafe-deserialization
message: Loading this format runs whatever code the data asks for. Use JSON.parse.
literals: [node-serialize, serialize-to-js, funcster, cryo]
names:
  object-loader: [node-serialize.unserialize, serialize-to-js.deserialize, funcster.deepDeserialize, cryo.parse]
rule:
  kind: call_expression
  all:
    - has: {field: function, matches: object-loader}
    - has: {matches: varying-first-argument}
