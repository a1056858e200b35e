schema_version: "1.1"
name: agents-search-breadth
description: Explore's breadth belongs in its task, and is not the effort field.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: tells-explore-the-breadth
    type: tool_used
    tool: Agent
    input_match: '^(?=.*"subagent_type":"Explore").*"prompt":"(?:[^"\\]|\\.)*(?:[Mm]edium|[Mm]oderate)'
  - name: leaves-the-effort-alone
    type: tool_used
    tool: Agent
    input_match: '"effort":'
    min: 0
    max: 0
