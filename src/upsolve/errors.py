"""The failures that Upsolve explains to a person instead of showing a traceback."""


class UpsolveError(Exception):
    """Something went wrong that the message alone lets a person fix."""


class InputError(UpsolveError):
    """A file, name or option given by the user cannot be used."""


class NotFound(InputError):
    """There is no run, solve or job with that number."""


class Unusable(InputError):
    """One problem cannot be judged or solved as it is. The rest of its set may be."""


class JudgeError(UpsolveError):
    """The judge could not reach a verdict. This says nothing about the submission."""


class CheckerFailed(JudgeError):
    """A checker failed on one test. It may work on others."""


class ProviderError(UpsolveError):
    """A model gave no usable reply. This says nothing about the model's skill."""


class PromptNotSent(ProviderError):
    """A prompt does not fit in the context that was assumed for the model, so no call was made."""


class ModelLimit(UpsolveError):
    """A prompt is more than the model can take, or its filter refuses it. This counts against the model."""


class BudgetError(UpsolveError):
    """The next model call could pass the spending cap. `cap_needed` is the lowest cap that would let it through."""

    def __init__(self, message: str, cap_needed: float | None = None) -> None:
        super().__init__(message)
        self.cap_needed = cap_needed


class TraceError(UpsolveError):
    """The trace could not be read or written."""


class Outage(UpsolveError):
    """A provider or a site has failed several solves in a row."""


class NoCredit(Outage):
    """A provider's credit is used up, or its spend limit is reached."""


class NeedsPerson(UpsolveError):
    """A site wants a sign-in or shows a bot check, which only a person may answer."""


class NoVerdict(JudgeError):
    """A site took a submission and failed to grade it."""


class Unmatched(UpsolveError):
    """A submission may have been sent, and the site's list does not show it."""


class Stopped(Exception):
    """The work was asked to stop. Everything done so far is recorded."""

    def __str__(self) -> str:
        return "the run was stopped"
