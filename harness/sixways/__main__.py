from sixways.cli import main

main()
