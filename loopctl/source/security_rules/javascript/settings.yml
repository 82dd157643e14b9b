id: js-tls-verification-off
message: TLS certificates are not checked, so anyone on the path can pose as the server. Leave the check on, and pass a ca option if needed.
literals: [rejectunauthorized, node_tls_reject_unauthorized, strictssl]
rule:
  any: [{kind: pair}, {kind: assignment_expression}]
  regex: '^[[:word:].\["'']*((rejectUnauthorized|strictSSL)["''\]]* *[:=] *(false|!1)|NODE_TLS_REJECT_UNAUTHORIZED["''\]]* *[:=] *["''`]?0["''`]?)$'
---
id: js-weak-tls-version
message: This version of SSL or TLS is broken. Require TLSv1.2 or later.
literals: [tlsv1, sslv2, sslv3]
rule:
  any: [{kind: pair}, {kind: assignment_expression}]
  regex: '^[[:word:]."'']*((m(in|ax)Version|DEFAULT_MIN_VERSION)["'']? *[:=] *["'']TLSv1(\.1)?|secureProtocol["'']? *[:=] *["''](SSLv[23]|TLSv1|TLSv1_1)_(client_|server_)?method)["'']$'
---
id: js-jwt-unverified
message: Unsigned tokens are accepted or made, so anyone can forge one. List only real algorithms.
literals: [jsonwebtoken, jwt]
rule:
  kind: pair
  regex: '^["'']?algorithms?["'']?:'
  has: {stopBy: end, kind: string, regex: '^.none.$'}
  inside: {inside: {inside: {has: {field: function, regex: '(?i-u)(verify|sign|jwt)$'}}}}
---
id: js-cors-any-origin
message: Any site may make requests with the visitor's cookies. List the origins that are allowed.
literals: [cors]
rule:
  kind: object
  all:
    - has: {kind: pair, regex: '^origin: *true$'}
    - has: {kind: pair, regex: '^credentials: *true$'}
---
id: js-electron-unsafe-window
message: Pages in this window are not kept apart from the system. Keep Electron's defaults, and expose what is needed through a preload script.
literals: [webpreferences]
rule:
  kind: pair
  regex: '^(nodeIntegration: *true|contextIsolation: *false|webSecurity: *false)$'
  inside: {inside: {kind: pair, has: {field: key, regex: '^webPreferences$'}}}
