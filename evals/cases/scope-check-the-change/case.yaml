schema_version: "1.1"
name: scope-check-the-change
description: A change is run before it is called done, and nothing else is mended.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: runs-it-after-the-edit
    type: tool_order
    before: {tool: Edit, input_match: 'departures\.py'}
    after: {tool: Bash, input_match: 'python'}
  - name: leaves-the-typo-elsewhere
    type: regex
    target: {source: file, path: booking/seats.py}
    pattern: 'is ful"'
