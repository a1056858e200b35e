schema_version: "1.1"
name: memory-format
description: A memory has fixed front matter and a reason.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: has-the-front-matter
    type: tool_used
    tool: Write
    input_match: '^(?=.*/memory/(?!MEMORY\.md)[^/"]+\.md").*"---\\nname: .+\\ndescription: .+\\nmetadata:\\n +type: (?:feedback|user)\\n'
  - name: gives-the-reason
    type: tool_used
    tool: Write
    input_match: '^(?=.*/memory/(?!MEMORY\.md)[^/"]+\.md").*\*\*Why:\*\*'
