"""`python -m rts_services` is the `rts` command."""

from rts_services.cli.main import main

main()
