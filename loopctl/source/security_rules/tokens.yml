# Shared by all languages.
shared:
  # Strings in the shape that a well-known provider gives its tokens.
  provider-token:
    regex: '(?-u)\b(AKIA[A-Z0-9]{16}\b|gh[pos]_[A-Za-z0-9]{36}|github_pat_\w{40}|glpat-[\w-]{20}|[sr]k_live_[A-Za-z0-9]{20}|xox[bp]-\d{6}[\w-]{14}|sk-(ant|proj)-[\w-]{32})|PRIVATE KEY-----(\s|\\[rn])*[A-Za-z0-9+/]{40}'
    not: {regex: 'EXAMPLE|[Xx]{8}|0{8}'}

  # For Go and Rust. Names of fields and variables seldom mix letters with digits.
  credential-text:
    all: [{regex: '^b?["`][!-~]{6,}["`]$'}, {regex: '[0-9]'}, {regex: '.[A-Za-z]'}]
    not:
      any:
        - regex: '^b?.[A-Z][A-Z0-9]*(_[A-Z0-9]+)+.$'
        - regex: '(?i-u)example|change[_-]?(me|this|it)|placeholder|your|xxx|dummy|fake|sample|redacted|todo|["`_-]test|^b?["`][<{$%/.~\[(^]|://|\{\w*\}|\*\*\*|\\'
        # A JWT with no signature opens nothing.
        - regex: '(?-u)^b?["`]eyJ[\w-]*(\.[\w-]*(\.[\w-]{0,15})?)?["`]$'
        - matches: provider-token
  names-a-secret:
    regex: '(?i-u)passw|secret|token|signature|credential|salt'
