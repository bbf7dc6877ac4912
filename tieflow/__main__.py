from tieflow.cli import main

main()
