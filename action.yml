name: trimtab budget
description: Fails when a repository adds more to Claude Code's context than its budget allows.

inputs:
  budget:
    description: The file that `trimtab check --repo --init` wrote.
    default: trimtab-budget.toml
  host:
    description: The version of Claude Code to measure with, or `latest`. The default is the budget's.
    default: ""
  working-directory:
    description: The checkout to measure.
    default: .

runs:
  using: composite
  steps:
    - name: Build trimtab, unless it is on the PATH
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build"
    - name: Check the budget
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BUDGET: ${{ inputs.budget }}
        HOST: ${{ inputs.host }}
      run: bash "$GITHUB_ACTION_PATH/action/check"
