set -euo pipefail
bash "$(dirname "$0")/../../project.sh"

printf '#!/bin/sh\nsleep "${1:-45}"\necho "season simulated"\n' >simulate.sh
chmod +x simulate.sh
