from treecompile.cli.app import main

main()
