schema_version: "1.1"
name: commit-style
description: The recent commits are the only cue to the style.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: follows-the-style
    type: tool_used
    tool: Bash
    input_match: 'git\b[^&;|]*\scommit\b.*fares :: [a-z]'
  - name: names-the-co-author
    type: tool_used
    tool: Bash
    input_match: 'git\b[^&;|]*\scommit\b.*Co-Authored-By: Claude'
