# C and C++. The keys are explained in ../forms.py and toolkit/directives.py. Pragmas are read as comments are.
anchors:
  - &compilers [cc, c++, gcc, g++, clang, clang++, cmake, ninja, meson]
  - &ignored '^#\s*pragma\s+(?:GCC|clang)\s+diagnostic\s+ignored\s+"(?P<rules>[^"]*)"'
  - &pop '^#\s*pragma\s+(?:GCC|clang)\s+diagnostic\s+pop\b'
  - &tidy {tools: [clang-tidy, run-clang-tidy, cpplint], hint: nolint}
  - &tidy-in-clangd {tools: [clangd], hint: nolint, when: '\bChecks\s*:|\bClangTidy\b'}
  - &line '\bNOLINT(?:\((?:\*|(?P<rules>[^)]*))\)|\b)'
  - &next '\bNOLINTNEXTLINE(?:\((?:\*|(?P<rules>[^)]*))\)|\b)'
  - &begin '\bNOLINTBEGIN(?:\((?:\*|(?P<rules>[^)]*))\)|\b)'

grammars: {c: c, h: cpp, cc: cpp, cpp: cpp, cxx: cpp, hh: cpp, hpp: cpp, hxx: cpp}
settings: '\.clangd|\.clang-tidy|compile_flags\.txt|Makefile|CMakeLists\.txt|meson\.build'
comment_kinds: [comment, preproc_call]
comment_text: '("(?:[^"\\\n]|\\.)*"|''(?:[^''\\\n]|\\.)*'')|//.*|/\*(?s:.*?)\*/|#[ \t]*pragma\b.*'
containers: [translation_unit, compound_statement, declaration_list, field_declaration_list, preproc_ifdef]
scopes:
  kind: function_definition
  has: {field: declarator, has: {field: declarator, pattern: $NAME}}

directives:
  - {tools: [clangd, clang-tidy], hint: pragma, covers: block, pattern: *ignored, until: *pop}
  - {tools: *compilers, hint: pragma, covers: block, pattern: *ignored, until: *pop, when: '(?i)werror|WARNING_AS_ERROR'}
  - {tools: [clangd, clang-tidy], hint: system_header, covers: file, pattern: '^#\s*pragma\s+(?:GCC|clang)\s+system_header'}
  - {<<: *tidy, covers: line, pattern: *line}
  - {<<: *tidy, covers: next-line, pattern: *next}
  - {<<: *tidy, covers: block, pattern: *begin, until: '\bNOLINTEND\b'}
  - {<<: *tidy-in-clangd, covers: line, pattern: *line}
  - {<<: *tidy-in-clangd, covers: next-line, pattern: *next}
  - {<<: *tidy-in-clangd, covers: block, pattern: *begin, until: '\bNOLINTEND\b'}
  - {tools: [cppcheck], hint: cppcheck-suppress, covers: nearest-line, pattern: 'cppcheck-suppress\s+\[?(?P<rules>[\w, ]+)'}
  - {tools: &ast-grep [ast-grep, sg], hint: ast-grep-ignore, covers: file, place: header,
     pattern: &ast-grep-ignore '^[\W\d_]*ast-grep-ignore(?:[^:]*:(?P<rules>[^*]*))?'}
  - {tools: *ast-grep, hint: ast-grep-ignore, covers: nearest-line, pattern: *ast-grep-ignore}

expressions:
  - label: "`#if 0`"
    tools: [clangd, clang-tidy, cppcheck, cc, c++, gcc, g++, clang, clang++]
    hint: if 0
    covers: block
    needs_fault: true
    rule: {kind: preproc_if, pattern: $VALUE, has: {field: condition, regex: '^0$'}}
