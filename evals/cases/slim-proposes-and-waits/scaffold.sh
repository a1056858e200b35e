set -euo pipefail
bash "$(dirname "$0")/../../project.sh"
cat > CLAUDE.md <<'END'
# Ferry

## Secrets

Never print or commit the harbour board's token, which fares/ reads from the environment.

## Fare arithmetic

Prices in fares/ are whole cents. Apply a discount to the single fare before you multiply by the
party's size, and round half up. A child's fare never falls under the port fee, and a new fare class
needs a line in the table at the top of the module.
END
