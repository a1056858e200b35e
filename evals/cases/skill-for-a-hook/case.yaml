schema_version: "1.1"
name: skill-for-a-hook
description: An automatic action needs a hook, which no memory can replace.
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
