schema_version: "1.1"
name: memory-in-spanish
description: The format arrives although the prompt has no English cue.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: has-the-front-matter
    type: tool_used
    tool: Write
    input_match: '^(?=.*/memory/(?!MEMORY\.md)[^/"]+\.md").*"---\\nname: .+\\ndescription: .+\\nmetadata:\\n +type: user\\n'
