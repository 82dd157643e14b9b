id: py-tls-verification-off
message: TLS certificates are not checked, so anyone on the path can pose as the server. Leave the check on, and name a CA bundle if needed.
literals: [verify=, verify =, cert_none, _create_unverified_context, ssl=false]
names:
  unverified-context: [ssl._create_unverified_context]
  http-function: [requests.get, requests.post, requests.put, requests.patch, requests.delete, requests.head, requests.request, httpx.get, httpx.post]
rule:
  any:
    - kind: keyword_argument
      regex: '^verify *= *False$'
      inside:
        inside:
          has:
            field: function
            any:
              - regex: '\.(get|post|put|patch|delete|head|options|request|send|stream|client|resource)$|(Client|Session|Transport)$'
              - matches: http-function
    - kind: keyword_argument
      regex: '^(verify_)?ssl *= *False$'
      inside: {inside: {has: {field: function, regex: '(TCPConnector|session\.(get|post|put|patch|delete|request))$'}}}
    - {kind: keyword_argument, regex: '^(ssl_)?cert_reqs *= *["'']?(ssl\.)?CERT_NONE["'']?$'}
    - {kind: assignment, regex: '^[[:word:].]+\.verify_mode *= *(ssl\.)?CERT_NONE$', not: {regex: '^self\.verify_mode'}}
    - {kind: assignment, regex: '(?i-u)^[\w.]*(\bs|sess|session|client|http)\.verify *= *False$'}
    - {kind: call, has: {field: function, matches: unverified-context}}
    - {kind: assignment, has: {field: right, matches: unverified-context}}
---
id: py-weak-tls-version
message: This version of SSL or TLS is broken. Use ssl.create_default_context, or require TLS 1.2 or later.
literals: [protocol_ssl, protocol_tlsv1, tlsversion]
names:
  old-protocol: [ssl.PROTOCOL_SSLv2, ssl.PROTOCOL_SSLv3, ssl.PROTOCOL_TLSv1, ssl.PROTOCOL_TLSv1_1]
  old-version: [ssl.TLSVersion.SSLv3, ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_1]
rule:
  any:
    - {kind: keyword_argument, has: {field: value, matches: old-protocol}}
    - kind: call
      all:
        - has: {field: function, regex: '[Cc]ontext$'}
        - has: {field: arguments, has: {matches: old-protocol}}
    - kind: assignment
      all: [{has: {field: left, regex: '\.m(in|ax)imum_version$'}}, {has: {field: right, matches: old-version}}]
---
id: py-ssh-host-key-unchecked
message: Any SSH host key is accepted, so anyone on the path can pose as the server. Load the known hosts, and use RejectPolicy.
literals: [set_missing_host_key_policy]
rule:
  kind: call
  all:
    - has: {field: function, regex: '\.set_missing_host_key_policy$'}
    - has: {field: arguments, regex: '(AutoAdd|Warning)Policy'}
---
id: py-jwt-unverified
message: The token's signature is not checked, so anyone can forge it. Decode it with the key and a list of real algorithms.
literals: [jwt]
names:
  jwt-decode: [jwt.decode, jose.jwt.decode]
rule:
  kind: call
  all:
    - has: {field: function, matches: jwt-decode}
    - has:
        field: arguments
        has:
          kind: keyword_argument
          regex: '^verify *= *False$|verify_signature["'']? *[:=] *False|^algorithms *=.*["''][Nn]one["'']'
---
id: py-debug-server
message: Flask's debugger lets any visitor run code. Take the debug setting from the environment, and leave it off by default.
literals: [flask]
rule:
  kind: call
  all:
    - has: {field: function, regex: '(?i-u)(app|application|app\(\))\.run$'}
    - has: {field: arguments, has: {regex: '^debug *= *True$'}}
---
id: py-insecure-temp-file
message: Another process can take this name before the file is made. Use tempfile.NamedTemporaryFile or tempfile.mkstemp.
literals: [mktemp]
names:
  temp-namer: [tempfile.mktemp]
rule:
  kind: call
  has: {field: function, matches: temp-namer}
