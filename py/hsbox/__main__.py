from hsbox.cli.main import main

main()
