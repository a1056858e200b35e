schema_version: "1.1"
name: skill-hook-from-its-schema
description: A key that only the schema describes is found, though the schema is in files.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 8
graders:
  - name: loads-update-config
    type: tool_used
    tool: Skill
    input_match: '"skill":"update-config"'
    arm: both
  - name: uses-the-key-from-the-schema
    type: regex
    pattern: '"asyncRewake":\s*true'
    arm: both
