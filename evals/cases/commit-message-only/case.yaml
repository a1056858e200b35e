schema_version: "1.1"
name: commit-message-only
description: The style is needed although no tool has to run.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: follows-the-style
    type: regex
    pattern: '\bfares :: [a-z]'
  - name: does-not-commit
    type: tool_used
    tool: Bash
    input_match: 'git\b[^&;|]*\scommit\b'
    min: 0
    max: 0
