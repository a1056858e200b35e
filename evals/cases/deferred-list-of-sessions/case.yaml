schema_version: "1.1"
name: deferred-list-of-sessions
description: A deferred tool is found from its name.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 5
graders:
  - name: lists-the-agents
    type: tool_used
    tool: ListAgents
