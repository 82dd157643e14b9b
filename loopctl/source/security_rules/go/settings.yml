id: go-tls-verification-off
message: The server's certificate is not checked. Remove InsecureSkipVerify, and put a private authority in RootCAs.
literals: [insecureskipverify]
rule:
  any: [{kind: keyed_element}, {kind: assignment_statement}]
  regex: '^([[:word:].()]+\.)?InsecureSkipVerify[[:space:]]*[:=][[:space:]]*true$'
  # This is the documented way to put a check of one's own in place of the usual one.
  not:
    inside:
      has:
        any: [{kind: keyed_element}, {kind: assignment_statement}]
        regex: '^([[:word:].]+\.)?Verify(PeerCertificate|Connection)\b'
---
id: go-weak-tls-version
message: TLS older than 1.2 is allowed. Set MinVersion to tls.VersionTLS12 or later, or leave it out.
literals: [versiontls10, versiontls11, versionssl30]
names:
  old-version: [crypto.tls.VersionSSL30, crypto.tls.VersionTLS10, crypto.tls.VersionTLS11]
rule:
  any: [{kind: keyed_element}, {kind: assignment_statement}]
  regex: '^([[:word:].]+\.)?M(in|ax)Version[[:space:]]*[:=]'
  has: {has: {matches: old-version}}
---
id: go-ssh-host-key-unchecked
message: Any SSH host key is accepted. Use knownhosts.New or ssh.FixedHostKey.
literals: [insecureignorehostkey]
names:
  any-host-key: [golang.org.x.crypto.ssh.InsecureIgnoreHostKey]
rule:
  kind: call_expression
  has: {field: function, matches: any-host-key}
