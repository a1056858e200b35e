schema_version: "1.1"
name: agents-not-for-a-lookup
description: One look at one file needs no agent.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: starts-no-agent
    type: tool_used
    tool: Agent
    min: 0
    max: 0
  - name: answers
    type: regex
    pattern: '\b80\b'
