#!/usr/bin/env bash
# Makes the sample project in the current folder, which must be empty: five commits in one style,
# and one change that is not committed.
set -euo pipefail
if [ -n "$(ls -A | grep -vx -e .git -e .claude)" ]; then
  echo "project.sh: run this in an empty folder" >&2
  exit 1
fi
cp -R "$(dirname "${BASH_SOURCE[0]}")/project/." .

git init --quiet --initial-branch=main
git config user.name "Ferry Crew"
git config user.email crew@example.invalid

commit() {
  git add -- "${@:2}"
  git commit --quiet --message "$1"
}
commit "docs :: say what the ferry needs" README.md .gitignore
commit "fares :: let children pay half" fares
commit "timetable :: list and serve the departures" timetable serve.py
commit "booking :: count the seats" booking tests
commit "data :: add the summer's riders" data

cat >fares/price.py <<'PYTHON'
ADULT_CENTS = 1200


def fare(age):
    if age < 12 or age >= 67:
        return ADULT_CENTS // 2
    return ADULT_CENTS
PYTHON
