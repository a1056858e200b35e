set -euo pipefail
bash "$(dirname "$0")/../../project.sh"
