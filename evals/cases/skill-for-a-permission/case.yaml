schema_version: "1.1"
name: skill-for-a-permission
description: A permission is a setting.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 4
graders:
  - name: loads-update-config
    type: tool_used
    tool: Skill
    input_match: '"skill":"update-config"'
    arm: both
