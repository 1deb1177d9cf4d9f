from tests.harness.every_loader import write_every_loader


def remove_other_models(vault, model_names):
    """Deletes every model but `stg` and `model_names`, so that dbt neither parses nor runs it."""
    for path in list((vault.project_directory / "models").rglob("*.sql")):
        if path.stem not in ("stg", *model_names):
            path.unlink()


def write_loaders(vault, model_names):
    """Writes the stage of write_every_loader(), and those of its loaders that are in `model_names`."""
    write_every_loader(vault)
    remove_other_models(vault, model_names)
