from teamgap.cli import main

main()
