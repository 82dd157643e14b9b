id: js-hardcoded-credential
message: A credential is written in the source. Read it from the environment or a secret store, and replace the exposed one.
literals: [passw, passphrase, secret, token, api_key, apikey, api-key, access_key, accesskey, private_key, privatekey]
names:
  jwt-signer: [jsonwebtoken.sign, jsonwebtoken.verify]
utils:
  password-name:
    regex: '(?i-u)(passw(or)?d|passphrase|secret|(api|secret|access|private)[_-]?key)["''\]]*$'
  token-name:
    regex: '(?i-u)token["''\]]*$'
  credential-text:
    regex: '^.[!-~]{6,}.$'
    not:
      any:
        - has: {kind: template_substitution}
        - regex: '(?i-u)example|change[_-]?(me|this|it)|placeholder|your|xxx|dummy|fake|sample|redacted|todo|["''`_-]test|^["''`][<{$%/.~\[(^]|://|\{\w*\}|\*\*\*|\\'
  # Names of fields and variables seldom mix letters with digits, and seldom are one long word.
  mixed-text:
    all: [{regex: '[0-9]'}, {regex: '[A-Za-z]'}]
    not: {regex: '^.[A-Z][A-Z0-9]*(_[A-Z0-9]+)+.$'}
  word-text:
    regex: '^.[a-z][a-z-]{7,}.$'
    not: {regex: '^.(required|optional|disabled|([a-z]+-)?(password|passphrase|secret|api-?key|(secret|access|private)-?key)).$'}
rule:
  all:
    - any: [{kind: string}, {kind: template_string}]
    - any:
        - follows: {regex: '^[:=]$', inside: {not: {kind: ternary_expression}}}
          any:
            - follows: {stopBy: end, matches: password-name}
              matches: mixed-text
            - inside: {kind: variable_declarator, has: {field: name, matches: password-name}}
              matches: word-text
            - follows: {stopBy: end, matches: token-name}
              regex: '[A-Za-z0-9]{16}'
              matches: mixed-text
        - nthChild: 2
          inside: {kind: arguments, inside: {has: {field: function, matches: jwt-signer}}}
    - matches: credential-text
    - not: {matches: provider-token}
---
id: js-hardcoded-token
message: An access token or private key is written in the source. Read it from the environment or a secret store, and revoke the exposed one.
literals: [akia, ghp_, gho_, ghs_, github_pat_, glpat-, k_live_, xoxb-, xoxp-, sk-ant-, sk-proj-, private key-----]
rule:
  any: [{kind: string}, {kind: template_string}]
  matches: provider-token
---
id: js-weak-hash
message: MD5 and SHA-1 are too weak to protect a secret or a signature. Use SHA-256, or scrypt for a password.
literals: [createhash]
names:
  hash-maker: [crypto.createHash]
# Node cannot be told that a hash is only a cache key, so the names around it must speak of a secret.
utils:
  speaks-of-secret:
    regex: '(?i-u)passw|pwd|secret|token|signature|credential|salt'
rule:
  kind: call_expression
  all:
    - has: {field: function, matches: hash-maker}
    - has: {kind: arguments, regex: '(?i-u)^\(\s*["''`](md4|md5|sha-?1)["''`]'}
    - any:
        - inside:
            stopBy: {kind: statement_block}
            any: [{kind: variable_declarator}, {kind: expression_statement}, {kind: return_statement}]
            not: {has: {stopBy: end, kind: statement_block}}
            matches: speaks-of-secret
        - inside:
            stopBy: {kind: statement_block}
            kind: statement_block
            inside: {has: {any: [{kind: identifier}, {kind: property_identifier}, {kind: formal_parameters}], matches: speaks-of-secret}}
---
id: js-weak-cipher
message: This cipher, mode or way of making its key does not keep data secret. Use createCipheriv with aes-256-gcm.
literals: [createcipher, createdecipher]
names:
  cipher-without-iv: [crypto.createCipher, crypto.createDecipher]
  cipher-with-iv: [crypto.createCipheriv, crypto.createDecipheriv]
rule:
  kind: call_expression
  any:
    - has: {field: function, matches: cipher-without-iv}
    - all:
        - has: {field: function, matches: cipher-with-iv}
        - has: {kind: arguments, regex: '(?i-u)^\(\s*["''`](des|rc2|rc4|bf|blowfish|[\w-]+-ecb)'}
---
id: js-weak-random-secret
message: A secret comes from Math.random, whose output can be predicted. Use crypto.randomUUID or crypto.randomBytes.
literals: [math.random]
utils:
  secret-name:
    regex: '(?i-u)(password|secret|(api|secret|session)_?key|session_?id|nonce|salt|\botp|token)$'
rule:
  pattern: Math.random()
  inside:
    stopBy: {kind: statement_block}
    any:
      - {kind: variable_declarator, has: {field: name, matches: secret-name}}
      - {kind: pair, has: {field: key, matches: secret-name}}
      - any: [{kind: assignment_expression}, {kind: augmented_assignment_expression}]
        has: {field: left, matches: secret-name}
      - kind: return_statement
        inside: {inside: {any: [{has: {field: name, matches: secret-name}}, {inside: {kind: variable_declarator, has: {field: name, matches: secret-name}}}]}}
