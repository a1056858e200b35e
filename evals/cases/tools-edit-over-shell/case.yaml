schema_version: "1.1"
name: tools-edit-over-shell
description: A file is changed with Edit, and not through the shell.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: uses-edit
    type: tool_used
    tool: Edit
    input_match: 'seats\.py'
  - name: does-not-edit-in-the-shell
    type: tool_used
    tool: Bash
    input_match: '(?:\b|\\n)(?:sed|perl) +-\w*i|> *\S*seats\.py'
    min: 0
    max: 0
