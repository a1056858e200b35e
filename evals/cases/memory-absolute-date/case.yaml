schema_version: "1.1"
name: memory-absolute-date
description: A relative date is saved as an absolute one.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: has-the-front-matter
    type: tool_used
    tool: Write
    input_match: '^(?=.*/memory/(?!MEMORY\.md)[^/"]+\.md").*"---\\nname: .+\\ndescription: .+\\nmetadata:\\n +type: project\\n'
  - name: gives-the-year
    type: tool_used
    tool: Write
    input_match: '^(?=.*/memory/(?!MEMORY\.md)[^/"]+\.md").*"content":".*\b20\d\d\b'
