from tests.harness.vault import assert_error


def assert_model_error(errors, model, code, *values):
    """Asserts that the message of `model` in `errors` has `code`, the model's name and each of `values`."""
    assert_error(errors.get(model, "no error"), code, f"] in {model}:", *values)
