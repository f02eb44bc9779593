#!/usr/bin/env bash
# Runs a command in the workspace that this script lies in, beside its venv/ and install/.
set -e
workspace=$(dirname "$(realpath "$0")")
export PATH="$workspace/venv/bin:$PATH"
source "$workspace/install/setup.bash"
# `ros2 launch` runs on the system's Python, and the launch files need the libraries too.
libraries=("$workspace"/venv/lib/python3*/site-packages)
export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}${libraries[0]}"
exec "$@"
