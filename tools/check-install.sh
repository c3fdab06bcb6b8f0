#!/bin/bash
# Uses the project as a newcomer would: the base install alone, in a clean environment outside the checkout.
# Usage: check-install.sh PYTHON [wheel|git]. It installs what is committed.
set -euo pipefail

python=$1
source=git+file://$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m venv "$scratch/env"
cd "$scratch"
export PATH=$scratch/env/bin:$PATH XDG_STATE_HOME=$scratch XDG_CACHE_HOME=$scratch/cache
if [ "${2:-wheel}" = wheel ]; then
    pip wheel -q --no-deps "$source"
    source=$(echo bearing_edge-*.whl)
fi
pip install -q "$source"

bearing-edge --help >/dev/null
# The demo plays into the real `run`.
states=$(bearing-edge demo | grep -o '"state": *"[a-z_]*"' | uniq | cut -d'"' -f4 | xargs)
echo "$(python -V), from a ${2:-wheel} install: $states"
[[ $states == "learning healthy"*"warning danger" ]]
