"""The errors that are the user's to fix."""


class InputError(ValueError):
    """A bad file, option or parameter. Its text is one sentence that names the cause, shown with no traceback."""


def explain(error: InputError | OSError) -> str:
    """The sentence to show. A file that can't be opened is the user's to fix too."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
