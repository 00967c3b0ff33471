"""The `backscore` command. Commands import their work when they run, which keeps `--help` quick."""
