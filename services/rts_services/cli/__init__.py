"""The `rts` command. Modules here import what a command needs only when it runs."""
