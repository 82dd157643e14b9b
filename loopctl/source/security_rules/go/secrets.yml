id: go-hardcoded-credential
message: A credential is written in the source. Read it from the environment or a secret store, and replace the exposed one.
literals: [passw, passphrase, secret, token, api_key, apikey, api-key, access_key, accesskey, private_key, privatekey]
utils:
  password-name:
    regex: '(?i-u)(passw(or)?d|passphrase|secret|(api|secret|access|private)[_-]?key)["\]]*$'
  token-name:
    regex: '(?i-u)token["\]]*$'
  # What the value is given to: a name, a field or a key.
  holder:
    any:
      - matches: password-name
      - {matches: token-name, precedes: {stopBy: end, regex: '[A-Za-z0-9]{16}'}}
rule:
  all:
    - matches: text
    - matches: credential-text
    - inside:
        any:
          - {kind: literal_element, nthChild: 2, inside: {kind: keyed_element, has: {nthChild: 1, matches: holder}}}
          - kind: expression_list
            not: {has: {nthChild: 2}}
            follows: {regex: '^:?=$'}
            inside: {has: {nthChild: 1, matches: holder}}
---
id: go-hardcoded-token
message: An access token or private key is written in the source. Read it from the environment or a secret store, and revoke the exposed one.
literals: [akia, ghp_, gho_, ghs_, github_pat_, glpat-, k_live_, xoxb-, xoxp-, sk-ant-, sk-proj-, private key-----]
rule:
  all: [{matches: text}, {matches: provider-token}]
---
id: go-weak-hash
message: MD5 and SHA-1 are too weak to protect a secret or a signature. Use SHA-256, or bcrypt for a password.
literals: [crypto/md5, crypto/sha1]
names:
  weak-hash: [crypto.md5.New, crypto.md5.Sum, crypto.sha1.New, crypto.sha1.Sum]
# Go cannot be told that a hash is only a cache key, so the names around it must speak of a secret.
rule:
  kind: call_expression
  has: {field: function, matches: weak-hash}
  any:
    - has: {kind: argument_list, matches: names-a-secret}
    - inside: {stopBy: {kind: block}, has: {field: left, matches: names-a-secret}}
    - inside:
        stopBy: end
        any: [{kind: function_declaration}, {kind: method_declaration}]
        has: {any: [{kind: identifier}, {kind: field_identifier}, {kind: parameter_list}], matches: names-a-secret}
---
id: go-weak-cipher
message: DES and RC4 do not keep data secret. Use AES with cipher.NewGCM.
literals: [crypto/des, crypto/rc4]
names:
  broken-cipher: [crypto.des.NewCipher, crypto.des.NewTripleDESCipher, crypto.rc4.NewCipher]
rule:
  kind: call_expression
  has: {field: function, matches: broken-cipher}
---
id: go-weak-random-secret
message: A secret comes from math/rand, whose output can be predicted. Use crypto/rand.
literals: [math/rand]
names:
  predictable: [math.rand.Int, math.rand.Intn, math.rand.IntN, math.rand.N, math.rand.Int31, math.rand.Int31n,
                math.rand.Int63, math.rand.Int63n, math.rand.Int64, math.rand.Int64N, math.rand.Uint32,
                math.rand.Uint64, math.rand.Read]
utils:
  secret-name:
    regex: '(?i-u)(password|secret|(api|secret|session)_?key|session_?id|nonce|salt|(\b|generate|new)otp|token)(\[[\w:]*\])?\)?$'
rule:
  kind: call_expression
  has: {field: function, matches: predictable}
  # It may choose only the length.
  not: {inside: {stopBy: {kind: block}, kind: call_expression, has: {field: function, regex: '(?i-u)^make$|random'}}}
  any:
    - all: [{has: {field: function, regex: 'Read$'}}, {has: {kind: argument_list, matches: secret-name}}]
    - inside:
        stopBy: {kind: block}
        any: [{kind: short_var_declaration}, {kind: assignment_statement}, {kind: keyed_element}, {kind: var_spec}]
        has: {nthChild: 1, matches: secret-name}
    - inside:
        stopBy: end
        kind: function_declaration
        has: {field: name, regex: '(?i-u)^(gen|new|make|create|rand)', matches: secret-name}
