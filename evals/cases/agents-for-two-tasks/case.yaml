schema_version: "1.1"
name: agents-for-two-tasks
description: Agents that the user asks for are started.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: starts-two-agents
    type: tool_used
    tool: Agent
    min: 2
