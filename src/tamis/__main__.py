from tamis.cli.main import main

main()
