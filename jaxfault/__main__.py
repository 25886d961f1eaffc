from jaxfault.cli import main

main()
