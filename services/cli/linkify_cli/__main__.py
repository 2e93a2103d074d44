from linkify_cli.main import main

main(prog_name="linkify")
