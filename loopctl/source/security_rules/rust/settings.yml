id: rs-tls-verification-off
message: The server's certificate or name is not checked. Leave the check on, and add a private authority as a root certificate.
literals: [danger_accept_invalid_, sslverifymode]
rule:
  kind: call_expression
  any:
    - all:
        - has: {field: function, regex: '\.(tls_)?danger_accept_invalid_(certs|hostnames)$'}
        - has: {field: arguments, regex: '^\([[:space:]]*true,?[[:space:]]*\)$'}
    # On a server, NONE only means that clients need no certificate.
    - all:
        - has: {field: function, regex: '\.set_verify$'}
        - has: {field: arguments, regex: 'SslVerifyMode::NONE\)$'}
        - inside: {stopBy: end, kind: function_item, regex: 'SslConnector'}
---
id: rs-weak-tls-version
message: TLS older than 1.2 is allowed. Ask for TLS 1.2 or later, or leave the default.
literals: [_version, tls_version_]
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: '\.((set_)?m(in|ax)_(proto|protocol|tls)_version|tls_version_m(in|ax))$'}
    - has: {field: arguments, regex: '(?-u)::(Sslv3|Tlsv1[01]|SSL3|TLS1|TLS1_1|TLS_1_[01])\b'}
---
id: rs-jwt-unverified
message: A JWT is accepted without a check of its signature. Decode it with the key, and leave validation on.
literals: [insecure_]
names:
  unchecked-decoder: [jsonwebtoken.dangerous_insecure_decode, jsonwebtoken.dangerous.insecure_decode]
rule:
  kind: call_expression
  has:
    field: function
    any:
      - regex: '\.insecure_disable_signature_validation$'
      - matches: unchecked-decoder
      - {kind: generic_function, has: {field: function, matches: unchecked-decoder}}
