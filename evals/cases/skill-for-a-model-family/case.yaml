schema_version: "1.1"
name: skill-for-a-model-family
description: A family's name alone triggers the API's skill.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 4
graders:
  - name: loads-claude-api
    type: tool_used
    tool: Skill
    input_match: '"skill":"claude-api"'
    arm: both
