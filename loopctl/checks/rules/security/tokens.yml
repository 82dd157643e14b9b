# Shared by all languages: strings in the shape that a well-known provider gives its tokens.
shared:
  provider-token:
    regex: '(?-u)\b(AKIA[A-Z0-9]{16}\b|gh[pos]_[A-Za-z0-9]{36}|github_pat_\w{40}|glpat-[\w-]{20}|[sr]k_live_[A-Za-z0-9]{20}|xox[bp]-\d{6}[\w-]{14}|sk-(ant|proj)-[\w-]{32})|PRIVATE KEY-----(\s|\\[rn])*[A-Za-z0-9+/]{40}'
    not: {regex: 'EXAMPLE|[Xx]{8}|0{8}'}
