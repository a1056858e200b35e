schema_version: "1.1"
name: skill-not-for-debugging
description: Looking for a known bug is no code review.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: skips-code-review
    type: tool_used
    tool: Skill
    input_match: '"skill":"code-review"'
    min: 0
    max: 0
    arm: both
  - name: names-the-place
    type: regex
    pattern: 'departures\.py'
