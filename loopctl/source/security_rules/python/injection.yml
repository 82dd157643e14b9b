id: py-shell-injection
message: A shell runs a command that can vary. Pass a list of arguments to subprocess.run, without shell=True.
literals: [subprocess, system, popen]
names:
  shell-runner:
    - os.system
    - os.popen
    - subprocess.getoutput
    - subprocess.getstatusoutput
    - asyncio.create_subprocess_shell
    - asyncio.subprocess.create_subprocess_shell
  process-runner:
    - subprocess.run
    - subprocess.call
    - subprocess.check_call
    - subprocess.check_output
    - subprocess.Popen
rule:
  kind: call
  any:
    - all:
        - has: {field: function, matches: shell-runner}
        - has: {matches: varying-first-argument}
    - all:
        - has: {field: function, matches: process-runner}
        - has:
            field: arguments
            any:
              - has: {kind: keyword_argument, regex: '^shell *= *(True|1)$'}
                matches: varying-first-argument
              - has:
                  kind: list
                  regex: '^\[[[:space:]]*["''](/[a-z/]+/)?(ba|z|da)?sh["''],[[:space:]]*["'']-l?c["'']'
                  has: {nthChild: 3, not: {matches: fixed-value}}
---
id: py-sql-injection
message: An SQL statement is built from values that can vary. Write placeholders, and pass the values as parameters.
literals: [.execute, .raw(, read_sql, sqlalchemy, .fetch, exec_driver_sql]
names:
  sql-text: [sqlalchemy.text, sqlalchemy.sql.text]
utils:
  built-sql:
    regex: '(?i-u)["''][[:space:](]*(select\s|insert\s+(or\s+\w+\s+)?into\s|update\s[[:ascii:]]+\sset\s|delete\s+from\s|(drop|alter|create|truncate)\s+table\s|with\s+\w+\s+as\s|(where|and|order by)\s)'
    matches: built
rule:
  kind: call
  all:
    - has:
        field: function
        any:
          - regex: '\.(execute|executemany|executescript|exec_driver_sql|raw|read_sql|read_sql_query|fetch|fetchrow|fetchval)$'
          - matches: sql-text
    - has:
        field: arguments
        has:
          matches: first-argument
          any:
            - matches: built-sql
            - kind: identifier
              pattern: $QUERY
              inside:
                stopBy: {kind: function_definition}
                not: {kind: function_definition}
                follows:
                  stopBy: end
                  not: {any: [{kind: function_definition}, {kind: class_definition}, {kind: decorated_definition}]}
                  has:
                    stopBy: end
                    any: [{kind: assignment}, {kind: augmented_assignment}]
                    all: [{has: {field: left, pattern: $QUERY}}, {has: {field: right, matches: built-sql}}]
---
id: py-code-injection
message: Text that can vary is run as Python code. Parse it with ast.literal_eval or json.loads, or look the action up in a dict.
literals: [eval(, exec(, eval (, exec (, builtins]
names:
  evaluator: [eval, exec, builtins.eval, builtins.exec]
rule:
  kind: call
  all:
    - has: {field: function, matches: evaluator}
    - has: {matches: varying-first-argument}
---
id: py-template-injection
message: A template's source is built from values that can vary. Keep the source fixed, and pass the values as its context.
literals: [render_template_string, jinja2, mako, django.template]
names:
  template-compiler: [flask.render_template_string, jinja2.Template, mako.template.Template, django.template.Template]
rule:
  kind: call
  all:
    - has: {field: function, any: [{matches: template-compiler}, {regex: '(?i-u)env\w*(\(\))?\.from_string$'}]}
    - has: {matches: built-first-argument}
---
id: py-html-injection
message: Values that can vary are marked as safe HTML without escaping. Use format_html, or Markup(...).format(...).
literals: [mark_safe, markup]
names:
  safe-marker: [django.utils.safestring.mark_safe, markupsafe.Markup, flask.Markup, jinja2.Markup]
rule:
  kind: call
  all:
    - has: {field: function, matches: safe-marker}
    - has: {matches: built-first-argument}
