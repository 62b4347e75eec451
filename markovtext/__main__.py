from markovtext.cli import main

main(prog_name="markovtext")
