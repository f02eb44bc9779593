#!/usr/bin/env bash
# Builds message packages into a virtual environment that holds the ROS wheels: build_on_wheels.sh VENV PACKAGE...
set -euo pipefail
venv=$(realpath "$1")
shift
export PATH="$venv/bin:$PATH" AMENT_PREFIX_PATH="$venv" CMAKE_PREFIX_PATH="$venv"

# The wheels name include folders of the machine that built them, which CMake refuses.
sed -i 's|"/opt/python[^"]*"|""|' "$venv"/share/*/cmake/*__rosidl_generator_pyExport.cmake

for package in "$@"; do
    build="$venv/build/$(basename "$package")"
    mkdir -p "$build"
    if ! {
        cmake -S "$package" -B "$build" -DCMAKE_INSTALL_PREFIX="$venv" -DPython3_EXECUTABLE="$venv/bin/python" \
            -DBUILD_TESTING=OFF && cmake --build "$build" --parallel "$(nproc)" && cmake --install "$build"
    } >"$build/log" 2>&1; then
        cat "$build/log" >&2
        exit 1
    fi
done
