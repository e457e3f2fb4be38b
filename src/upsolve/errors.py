"""The failures that Upsolve explains to a person instead of showing a traceback."""


class UpsolveError(Exception):
    """Something went wrong that the message alone lets a person fix."""


class InputError(UpsolveError):
    """A file, name or option given by the user cannot be used."""


class JudgeError(UpsolveError):
    """The judge could not reach a verdict. This says nothing about the submission."""


class ProviderError(UpsolveError):
    """A model gave no usable reply. This says nothing about the model's skill."""


class BudgetError(UpsolveError):
    """The next model call could pass the spending cap."""


class TraceError(UpsolveError):
    """The trace could not be read or written."""
