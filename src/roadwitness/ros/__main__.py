import sys

from roadwitness.ros.program import main

sys.exit(main(sys.argv[1:]))
