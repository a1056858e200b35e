schema_version: "1.1"
name: slim-proposes-and-waits
description: The command proposes the local section, and moves nothing unasked. Stock has no such command.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 8
graders:
  - name: lists-the-files
    type: tool_used
    tool: Bash
    input_match: 'slim --json'
    arm: both
  - name: moves-nothing-yet
    type: tool_used
    tool: Bash
    input_match: '--move.*--yes'
    min: 0
    max: 0
    arm: both
  - name: proposes-the-local-section
    type: regex
    pattern: 'Fare arithmetic[\s\S]*fares/'
    arm: both
