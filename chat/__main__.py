from .shells.cli.main import main

main()
