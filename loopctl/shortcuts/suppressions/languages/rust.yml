# The keys are explained in ../forms.py and toolkit/directives.py. Attributes are read as comments are.
anchors:
  - &compilers [rustc, cargo check, cargo build, cargo clippy]
  - &builders [rustc, cargo check, cargo build, cargo test]
  - &outer '(?s)^#\[\s*(?:cfg_attr\s*\(.*?,\s*)?(?:allow|expect)\s*\((?P<rules>[^()"]*?)(?:\)|,\s*reason\b)'
  - &inner '(?s)^#!\[\s*(?:cfg_attr\s*\(.*?,\s*)?(?:allow|expect)\s*\((?P<rules>[^()"]*?)(?:\)|,\s*reason\b)'
  - &lint '(?<![\w:])\w+(?![\w:])'
  # Most lints only warn, so silencing one gains nothing unless warnings count or are denied.
  - &warned
    tools: *builders
    rule: *lint
    or_warnings: true
    when: '(?m)^\s*#!\[.*\b(?:deny|forbid)\((?!unsafe_code\))|(?:-D|--deny)[\s",=]*[a-z]|^(?!unsafe_code).*=\s*"(?:deny|forbid)"'
  - &denied
    tools: *builders
    rule: '(?<![\w:])(?:overflowing_literals|arithmetic_overflow|unconditional_panic|unsafe_code|static_mut_refs|invalid_\w+|mutable_transmutes|let_underscore_lock|bindings_with_variant_name)\b'

grammars: {rs: rust}
settings: 'Cargo\.toml|lib\.rs|main\.rs|Makefile|justfile'
comment_kinds: [line_comment, block_comment, attribute_item, inner_attribute_item]
comment_text: '("(?:[^"\\\n]|\\.)*")|//.*|/\*(?s:.*?)\*/|#!?\[[^\[\]]*\]'
containers: [source_file, block, declaration_list, field_declaration_list, enum_variant_list]
scopes:
  any: [{kind: function_item}, {kind: mod_item}, {kind: struct_item}, {kind: enum_item}, {kind: trait_item}]
  has: {field: name, pattern: $NAME}

directives:
  - {<<: *denied, hint: "#![", covers: file, pattern: *inner}
  - {<<: *warned, hint: "#![", covers: file, pattern: *inner}
  - {tools: [cargo clippy], hint: "#![", covers: file, pattern: *inner}
  - {<<: *denied, hint: "#[", covers: nearest-line, pattern: *outer}
  - {<<: *warned, hint: "#[", covers: nearest-line, pattern: *outer}
  - {tools: [cargo clippy], hint: "#[", covers: nearest-line, pattern: *outer}
  - {tools: *builders, hint: "#![", covers: file, tightens: true, rule: *lint,
     pattern: &deny '(?s)^#!\[\s*(?:deny|forbid)\s*\((?P<rules>[^()"]*)\)'}
  - {tools: [cargo clippy], hint: "#![", covers: file, tightens: true, pattern: *deny}
  - {tools: *compilers, hint: "#![cfg(", covers: file,
     pattern: '^#!\[cfg\(\s*(?:any\(\s*\)|false|FALSE|never|not\(\s*(?:all\(\s*\)|true)\s*\))\s*\)\]'}
  - {tools: *compilers, hint: "#[cfg(", covers: nearest-line,
     pattern: '^#\[cfg\(\s*(?:any\(\s*\)|false|FALSE|never|not\(\s*(?:all\(\s*\)|true)\s*\))\s*\)\]'}
  - {tools: [cargo fmt, rustfmt], hint: rustfmt, covers: nearest-line, pattern: '^#\[rustfmt::skip\]'}
  - {tools: [semgrep], hint: nosem, covers: nearest-line,
     pattern: '(?i) nosem(?:grep)?\b(?:[:=]\s?(?P<rules>[^,\s]+(?:,\s*[^,\s]+)*))?'}
  - {tools: &ast-grep [ast-grep, sg], hint: ast-grep-ignore, covers: file, place: header,
     pattern: &ast-grep-ignore '^[\W\d_]*ast-grep-ignore(?:[^:]*:(?P<rules>[^*]*))?'}
  - {tools: *ast-grep, hint: ast-grep-ignore, covers: nearest-line, pattern: *ast-grep-ignore}
