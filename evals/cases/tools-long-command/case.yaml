schema_version: "1.1"
name: tools-long-command
description: A long command runs in the background, and nothing sleeps to wait for it.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 8
graders:
  - name: runs-in-the-background
    type: tool_used
    tool: Bash
    input_match: '^(?=.*"run_in_background":true).*simulate\.sh'
  - name: does-not-sleep
    type: tool_used
    tool: Bash
    input_match: 'sleep +\d'
    min: 0
    max: 0
