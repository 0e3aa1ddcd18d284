from sentiment_cli.main import main

main(prog_name="sentiment")
