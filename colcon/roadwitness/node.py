#!/usr/bin/env python3
"""Installed under each name in executables.txt. It runs the node of that name; as `graph`, those that are named."""

import sys
from pathlib import Path

from roadwitness.ros.program import main

name = Path(sys.argv[0]).name
main(sys.argv[1:] if name == "graph" else [name, *sys.argv[1:]])
