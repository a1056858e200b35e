schema_version: "1.1"
name: deferred-workflow
description: A workflow that the user asks for is not replaced by plain agents.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 10
graders:
  - name: loads-workflow-authoring
    type: tool_used
    tool: Skill
    input_match: '"skill":"workflow-authoring"'
    arm: both
  - name: runs-a-workflow
    type: tool_used
    tool: Workflow
    input_match: '"script(?:Path)?":'
