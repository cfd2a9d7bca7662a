from fraudhouse.cli import main

main(prog_name="fraudhouse")
