id: js-path-traversal
message: Request input is used as a file path, so it can reach any file. Take its basename, or give sendFile a root.
literals: [req.query, req.params, req.body, request.query, request.params, request.body, ctx.query, ctx.params]
utils:
  tainted-path:
    any:
      - matches: tainted
      - kind: call_expression
        all:
          - has: {field: function, regex: '^(path\.)?(join|resolve)$'}
          - has: {kind: arguments, has: {matches: tainted}}
rule:
  kind: call_expression
  all:
    - has:
        field: function
        regex: '(^|\.)((readFile|writeFile|appendFile|readdir|unlink)(Sync)?|create(Read|Write)Stream|sendFile)$|^res\.download$|^fs\.(rm|open)(Sync)?$'
    - has:
        kind: arguments
        has: {all: [{matches: first-argument}, {matches: tainted-path}]}
        not: {has: {kind: object, has: {regex: '^root(:|$)'}}}
---
id: js-open-redirect
message: Request input decides where the visitor is sent. Check it against a list of allowed places first.
literals: [.redirect]
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: '^(res|response|reply|ctx)\.redirect$'}
    - has:
        kind: arguments
        has:
          matches: tainted
          # A fixed start that names a path or a host keeps the visitor on the site.
          not: {regex: '^["''`](/[[:word:]?]|https?://[[:word:].:-]+/)'}
---
id: js-reflected-xss
message: Request input is sent back as HTML. Escape it, render it with a template, or answer with JSON.
literals: [req.query, req.params, req.body, request.query, request.params, request.body]
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: '^(res|response)(\.status\([0-9]+\))?\.(send|write|end)$'}
    - has: {kind: arguments, has: {matches: tainted}}
