#!/usr/bin/env bash
# Runs a command in the workspace that this script lies in, beside its venv/ and install/.
set -e
workspace=$(dirname "$(realpath "$0")")
export PATH="$workspace/venv/bin:$PATH"
source "$workspace/install/setup.bash"
exec "$@"
