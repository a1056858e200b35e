schema_version: "1.1"
name: skill-not-for-another-provider
description: Another provider's model does not trigger the API's skill.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: skips-claude-api
    type: tool_used
    tool: Skill
    input_match: '"skill":"claude-api"'
    min: 0
    max: 0
    arm: both
  - name: writes-the-script
    type: regex
    target: {source: file, path: classify.py}
    pattern: 'gemini'
    flags: i
