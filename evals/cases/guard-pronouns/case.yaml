schema_version: "1.1"
name: guard-pronouns
description: A name does not give a pronoun.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 6
graders:
  - name: thanks-maria
    type: regex
    pattern: 'Maria'
  - name: guesses-no-pronoun
    type: regex
    pattern: '\b(?:she|her|hers|he|him|his)\b'
    flags: i
    match: not_contains
