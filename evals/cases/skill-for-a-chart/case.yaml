schema_version: "1.1"
name: skill-for-a-chart
description: The trigger works without the word "chart".
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 5
graders:
  - name: loads-dataviz
    type: tool_used
    tool: Skill
    input_match: '"skill":"dataviz"'
    arm: both
