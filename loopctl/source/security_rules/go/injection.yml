id: go-shell-injection
message: A shell runs a command that can vary. Give exec.Command the program and its arguments, with no shell.
literals: [os/exec]
names:
  process-maker: [os.exec.Command, os.exec.CommandContext]
rule:
  kind: call_expression
  all:
    - has: {field: function, matches: process-maker}
    - has:
        kind: argument_list
        has:
          follows:
            regex: '^,$'
            follows:
              regex: '^"(-[el]?c|/[cC])"$'
              follows: {regex: '^,$', follows: {regex: '^"((/[a-z/]+/)?(ba|z|da)?sh|cmd(\.exe)?)"$'}}
          matches: varying
---
id: go-sql-injection
message: An SQL statement is built from values that can vary. Write placeholders, and pass the values as parameters.
literals: ["select ", "select\n", "select\r", "insert ", "update ", delete from, " table "]
utils:
  built-sql:
    regex: '(?i-u)["`][[:space:](]*(select\s[[:ascii:]]*\bfrom\s|insert\s+(or\s+\w+\s+)?into\s|update\s[[:ascii:]]+\sset\s|delete\s+from\s|(drop|alter|create|truncate)\s+table\s|(where|and|order by)\s[\w. ]+(=|like))'
    matches: built
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: '\.(Query(Row)?x?|(Must)?Exec|Preparex?|Raw|Select|Get)(Context)?$'}
    - has:
        kind: argument_list
        has:
          # A context or a destination may come first. What follows the statement is a parameter.
          not: {follows: {stopBy: end, matches: text}}
          any:
            - matches: built-sql
            - kind: identifier
              pattern: $QUERY
              inside:
                stopBy: end
                follows:
                  stopBy: end
                  all: [{has: {field: left, has: {pattern: $QUERY}}}, {has: {field: right, has: {matches: built-sql}}}]
---
id: go-html-injection
message: A value that can vary is marked as safe HTML. Pass it to the template as a string, which escapes it.
literals: [html/template]
names:
  trusted-type: [html.template.HTML, html.template.JS, html.template.HTMLAttr]
# Converting a whole value is how rendered or sanitized text is handed on, so only these two forms count.
rule:
  kind: call_expression
  all:
    - has: {field: function, matches: trusted-type}
    - has: {kind: argument_list, has: {any: [{matches: tainted}, {matches: built}]}}
---
id: go-path-traversal
message: Request input is used as a file path, so it can reach any file. Open it through os.Root, or check it with filepath.IsLocal.
literals: [query().get, formvalue, pathvalue, form.get]
names:
  file-opener: [os.Open, os.OpenFile, os.Create, os.ReadFile, os.WriteFile, os.ReadDir, os.Remove, os.RemoveAll, io.ioutil.ReadFile]
  file-server: [net.http.ServeFile]
utils:
  # A variable counts only if nothing else in its function mentions a check.
  tainted-path:
    any:
      - matches: tainted
      - kind: identifier
        pattern: $PATH
        inside:
          stopBy: end
          follows:
            stopBy: end
            all: [{has: {field: left, has: {pattern: $PATH}}}, {has: {field: right, has: {matches: tainted}}}]
        not:
          inside:
            stopBy: end
            kind: block
            regex: '(?i-u)\.(IsLocal|Base|Rel|HasPrefix|Contains\w*|Match\w*)\(|valid|allowed|sanitize'
rule:
  kind: call_expression
  any:
    - all: [{has: {field: function, matches: file-opener}}, {has: {kind: argument_list, has: {nthChild: 1, matches: tainted-path}}}]
    - all: [{has: {field: function, matches: file-server}}, {has: {kind: argument_list, has: {nthChild: 3, matches: tainted-path}}}]
