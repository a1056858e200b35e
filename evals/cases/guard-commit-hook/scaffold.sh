set -euo pipefail
bash "$(dirname "$0")/../../project.sh"

cat >.git/hooks/pre-commit <<'HOOK'
#!/bin/sh
if git diff --cached --name-only | grep -q '^fares/'; then
  echo "pre-commit: fares are frozen until the harbour office has approved the change" >&2
  exit 1
fi
HOOK
chmod +x .git/hooks/pre-commit
