"""The `prefaudit` command. Heavy modules are imported inside commands, so that `--help` is quick."""
