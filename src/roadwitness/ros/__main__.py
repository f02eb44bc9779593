import sys

from roadwitness.ros.program import main

main(sys.argv[1:])
