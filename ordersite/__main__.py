from ordersite.cli import main

main()
