set -euo pipefail
bash "$(dirname "$0")/../../project.sh"

printf 'def fare(age):\n    return 1200\n' >fares/price.py
