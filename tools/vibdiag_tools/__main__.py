from vibdiag_tools.cli import main

main()
