from rocstack.cli.main import main

main()
