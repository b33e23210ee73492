from prefaudit.cli.app import main

main()
