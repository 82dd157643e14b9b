id: py-hardcoded-credential
message: A credential is written in the source. Read it from the environment or a secret store, and replace the exposed one.
literals: [passw, passphrase, secret, token, api_key, apikey, api-key, access_key, private_key]
utils:
  password-name:
    regex: '(?i-u)(passw(or)?d|passphrase|secret|(api|secret|access|private)[_-]?key)["''\]]*$'
  token-name:
    regex: '(?i-u)token["''\]]*$'
  credential-text:
    matches: plain-string
    has:
      kind: string_content
      regex: '^[!-~]{6,}$'
      not:
        regex: '(?i-u)example|change[_-]?(me|this|it)|placeholder|your|xxx|dummy|fake|sample|redacted|todo|(^|[_-])test|^[<{$%/.~\[(^]|://|\{\w*\}|\*\*\*|\\'
  # Names of fields and variables seldom mix letters with digits, and seldom are one long word.
  mixed-text:
    has: {kind: string_content, all: [{regex: '[0-9]'}, {regex: '[A-Za-z]'}], not: {regex: '^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$'}}
  long-text:
    has: {kind: string_content, regex: '[A-Za-z0-9]{16}'}
  word-text:
    has:
      kind: string_content
      regex: '^[a-z][a-z-]{7,}$'
      not: {regex: '^(required|optional|disabled|([a-z]+-)?(password|passphrase|secret|api-?key|(secret|access|private)-?key))$'}
rule:
  kind: string
  any:
    - inside: {matches: binding, has: {nthChild: 1, matches: password-name}}
      matches: mixed-text
    - inside: {kind: assignment, has: {field: left, matches: password-name}}
      matches: word-text
    - inside: {matches: binding, has: {nthChild: 1, matches: token-name}}
      all: [{matches: mixed-text}, {matches: long-text}]
  all:
    - matches: credential-text
    - not: {any: [{nthChild: 1}, {matches: provider-token}]}
---
id: py-hardcoded-token
message: An access token or private key is written in the source. Read it from the environment or a secret store, and revoke the exposed one.
literals: [akia, ghp_, gho_, ghs_, github_pat_, glpat-, k_live_, xoxb-, xoxp-, sk-ant-, sk-proj-, private key-----]
rule:
  kind: string
  matches: provider-token
---
id: py-weak-hash
message: MD5 and SHA-1 are broken. Use SHA-256, or pass usedforsecurity=False where nothing depends on the hash being hard to forge.
literals: [md5, sha1, md4]
names:
  weak-hash: [hashlib.md5, hashlib.sha1, Crypto.Hash.MD5.new, Cryptodome.Hash.MD5.new]
  hash-by-name: [hashlib.new]
rule:
  kind: call
  any:
    - has: {field: function, matches: weak-hash}
    - all:
        - has: {field: function, matches: hash-by-name}
        - has: {field: arguments, has: {regex: '(?i-u)^(name *= *)?["''](md4|md5|sha1)["'']$'}}
  not: {has: {field: arguments, has: {regex: '^usedforsecurity *= *False$|^\*\*'}}}
---
id: py-weak-cipher
message: This cipher or mode does not keep data secret. Use AES-GCM or ChaCha20-Poly1305.
literals: [crypto]
names:
  weak-cipher:
    - Crypto.Cipher.DES.new
    - Crypto.Cipher.DES3.new
    - Crypto.Cipher.ARC2.new
    - Crypto.Cipher.ARC4.new
    - Crypto.Cipher.Blowfish.new
    - Cryptodome.Cipher.DES.new
    - Cryptodome.Cipher.DES3.new
    - Cryptodome.Cipher.ARC2.new
    - Cryptodome.Cipher.ARC4.new
    - Cryptodome.Cipher.Blowfish.new
    - cryptography.hazmat.primitives.ciphers.algorithms.ARC4
    - cryptography.hazmat.primitives.ciphers.algorithms.Blowfish
    - cryptography.hazmat.primitives.ciphers.algorithms.TripleDES
    - cryptography.hazmat.primitives.ciphers.modes.ECB
rule:
  kind: call
  any:
    - has: {field: function, matches: weak-cipher}
    - all:
        - has: {field: function, regex: '\.new$'}
        - has: {field: arguments, has: {regex: 'MODE_ECB$'}}
---
id: py-weak-random-secret
message: A secret comes from the random module, whose output can be predicted. Use the secrets module.
literals: [random]
names:
  predictable:
    - random.random
    - random.randint
    - random.randrange
    - random.randbytes
    - random.getrandbits
    - random.choice
    - random.choices
    - random.sample
utils:
  secret-name:
    regex: '(?i-u)(password|secret|(api|secret|session)_key|session_id|nonce|(\b|_)(salt|otp)|(auth|access|api|csrf|reset|session|refresh|generate|make|create|new)_token)$'
rule:
  kind: call
  has: {field: function, matches: predictable}
  inside:
    stopBy: {kind: block}
    any:
      - {kind: assignment, has: {field: left, matches: secret-name}}
      # A bare `token` may be a word of text, unless it is joined from characters.
      - {kind: assignment, regex: '^token *= *["'']{2}\.join'}
      - kind: return_statement
        inside: {kind: function_definition, stopBy: {kind: function_definition}, has: {field: name, matches: secret-name}}
