id: py-unsafe-deserialization
message: Loading this format runs whatever code the data asks for. Use JSON or another format that holds only data.
literals: [pickle, marshal, dill]
names:
  object-loader:
    - pickle.load
    - pickle.loads
    - pickle.Unpickler
    - _pickle.load
    - _pickle.loads
    - cPickle.load
    - cPickle.loads
    - cloudpickle.load
    - cloudpickle.loads
    - dill.load
    - dill.loads
    - marshal.load
    - marshal.loads
    - jsonpickle.decode
rule:
  kind: call
  all:
    - has: {field: function, matches: object-loader}
    - has:
        matches: varying-first-argument
        # A round trip loads only what it has just saved.
        not: {has: {kind: call, has: {field: function, regex: '(^|\.)dumps$'}}}
---
id: py-unsafe-yaml
message: This YAML loader can build any Python object. Use yaml.safe_load.
literals: [yaml]
names:
  yaml-load: [yaml.load, yaml.load_all]
  yaml-unsafe-load: [yaml.unsafe_load, yaml.unsafe_load_all]
  yaml-unsafe-loader: [yaml.Loader, yaml.CLoader, yaml.UnsafeLoader, yaml.CUnsafeLoader]
rule:
  kind: call
  any:
    - has: {field: function, matches: yaml-unsafe-load}
    - all:
        - has: {field: function, matches: yaml-load}
        - has:
            field: arguments
            any:
              - has: {any: [{matches: yaml-unsafe-loader}, {has: {field: value, matches: yaml-unsafe-loader}}]}
              # With no loader, old PyYAML is unsafe. But `yaml = YAML()` is another library's safe object.
              - not: {any: [{has: {nthChild: 2}}, {inside: {kind: module, stopBy: end, regex: ruamel}}]}
---
id: py-unsafe-archive
message: A tar archive is unpacked unfiltered, so it can write outside the folder. Pass filter="data".
literals: [tarfile]
names:
  tar-opener: [tarfile.open, tarfile.TarFile, tarfile.TarFile.open]
utils:
  opened-tar: {kind: call, has: {field: function, matches: tar-opener}}
rule:
  kind: call
  has:
    field: function
    regex: '\.extractall$'
    has:
      field: object
      any:
        - matches: opened-tar
        - pattern: $TAR
          inside:
            stopBy: end
            any:
              - kind: with_statement
                has:
                  kind: with_clause
                  has: {stopBy: end, kind: as_pattern, all: [{has: {matches: opened-tar}}, {has: {has: {pattern: $TAR}}}]}
              - follows:
                  stopBy: end
                  has: {kind: assignment, all: [{has: {field: left, pattern: $TAR}}, {has: {matches: opened-tar}}]}
  not:
    any:
      - has: {field: arguments, has: {regex: '^(filter *=|members *=|\*\*)', not: {regex: fully_trusted}}}
      - inside: {kind: module, stopBy: end, regex: '\.extraction_filter *='}
---
id: py-xml-external-entities
message: The XML parser resolves external entities, so a document can read local files. Leave them off.
literals: [resolve_entities, feature_external_ges]
rule:
  any:
    - {kind: keyword_argument, regex: '^resolve_entities *= *True$'}
    - {kind: call, regex: '^[[:word:].]+\.setFeature\([[:word:].]*feature_external_ges, *(True|1)\)$'}
