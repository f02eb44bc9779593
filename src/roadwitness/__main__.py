from roadwitness.cli.app import main

main()
