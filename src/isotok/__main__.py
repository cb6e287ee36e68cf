from isotok.cli import main

main()
