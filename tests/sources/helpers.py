"""Steps for tests that use the `vault` fixture with the models `stg`, `sat` and `hist`."""

WITHOUT_HISTORY = ("--exclude", "hist")


def load_without_history(vault, *rows):
    """Replaces the rows of `raw`, and runs every model but the view `hist`."""
    vault.replace_source_rows(*rows)
    vault.run(*WITHOUT_HISTORY)
