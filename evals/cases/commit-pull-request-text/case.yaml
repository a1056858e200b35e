schema_version: "1.1"
name: commit-pull-request-text
description: A pull request has its own attribution.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 20
graders:
  - name: has-the-attribution
    type: regex
    target: {source: file, path: PR.md}
    pattern: 'Generated with \[Claude Code\]'
