id: rs-hardcoded-credential
message: A credential is written in the source. Read it from the environment or a secret store, and replace the exposed one.
literals: [passw, passphrase, secret, token, api_key, apikey, access_key, private_key]
utils:
  holder:
    any:
      - regex: '(?i-u)(passw(or)?d|passphrase|secret|(api|secret|access|private)_?key)$'
      - {regex: '(?i-u)token$', precedes: {stopBy: end, regex: '"[^"]*[A-Za-z0-9]{16}'}}
  held:
    follows: {regex: '^[:=]$'}
    inside:
      any: [{kind: let_declaration}, {kind: const_item}, {kind: static_item}, {kind: field_initializer}, {kind: assignment_expression}]
      has:
        any: [{kind: identifier}, {kind: field_identifier}, {kind: field_expression}]
        matches: holder
rule:
  kind: string_literal
  matches: credential-text
  any:
    - matches: held
    - inside: {kind: field_expression, regex: '\.(to_string|to_owned|into)$', inside: {kind: call_expression, matches: held}}
    - inside: {kind: arguments, inside: {regex: '^String::from\(', matches: held}}
    - inside: {kind: arguments, inside: {has: {field: function, regex: '(En|De)codingKey::from_secret$'}}}
---
id: rs-hardcoded-token
message: An access token or private key is written in the source. Read it from the environment or a secret store, and revoke the exposed one.
literals: [akia, ghp_, gho_, ghs_, github_pat_, glpat-, k_live_, xoxb-, xoxp-, sk-ant-, sk-proj-, private key-----]
rule:
  all: [{matches: text}, {matches: provider-token}]
---
id: rs-weak-hash
message: MD5 and SHA-1 are too weak to protect a secret or a signature. Use SHA-256, or Argon2 for a password.
literals: [md5, sha1]
names:
  weak-hash: [md5.compute, md5.Context.new, md5.Md5.new, md5.Md5.digest, sha1.Sha1.new, sha1.Sha1.digest]
# Nothing says that a hash is only a cache key, so the names around it must speak of a secret.
rule:
  kind: call_expression
  has: {field: function, matches: weak-hash}
  any:
    - has: {field: arguments, matches: names-a-secret}
    - inside: {stopBy: {kind: block}, kind: let_declaration, has: {field: pattern, matches: names-a-secret}}
    - inside:
        stopBy: end
        kind: function_item
        has: {any: [{kind: identifier}, {kind: parameters}], matches: names-a-secret}
---
id: rs-weak-cipher
message: This cipher or mode does not keep data secret. Use AES-GCM or ChaCha20-Poly1305.
literals: ["cipher::", "des::", "rc4::"]
names:
  broken-cipher: [des.Des.new, des.Des.new_from_slice, des.TdesEde3.new, des.TdesEde3.new_from_slice, rc4.Rc4.new,
                  rc4.Rc4.new_from_slice]
rule:
  kind: call_expression
  not: {inside: {kind: field_expression, regex: '\.(block_size|key_len|iv_len|nid)$'}}
  has:
    field: function
    any:
      - matches: broken-cipher
      - regex: '(?-u)^(\w+::)*Cipher::(des_\w+|rc[24]\w*|bf_\w+|\w+_ecb)$'
