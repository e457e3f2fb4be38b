"""Signing in to a site, and checking its adapter without submitting."""

import contextlib
from dataclasses import replace

from upsolve.config import load_config
from upsolve.errors import UpsolveError
from upsolve.judge.online.session import Session, Sites
from upsolve.judge.online.site import Rejected

_FIRST_PROBLEM = {"codeforces": "4A", "dmoj": "aplusb"}


def login(site: str) -> str:
    """Open a visible browser, wait for the person to sign in, and return the account's name."""
    settings = Sites(load_config()).named(site).settings
    with contextlib.closing(Session(site, replace(settings, headless=False))) as session:
        return session.sign_in_by_hand()


def site_checks(site: str, problem: str | None) -> list[tuple[str, bool, str]]:
    with Sites(load_config()) as sites:
        session, path = sites.locate(problem or _FIRST_PROBLEM[sites.named(site).settings.kind or site], site)

        def statement() -> str:
            found = session.fetch(path, fresh=True)
            return f"{found.title}: {len(found.tests)} samples, {found.limits.seconds:g} s, {found.limits.memory_mb} MB"

        def form() -> str:
            with session.step("filling the form") as adapter:
                adapter.fill(path, "cpp", "// not submitted")
            return "filled in, and not sent"

        def verdicts() -> str:
            with session.step("reading earlier submissions") as adapter:
                if not (latest := max(adapter.submissions(path), default=None)):
                    return "the list is readable, and has no submission to this problem"
                adapter.source_of(path, latest)
                grading = adapter.grading(path, latest)
            state = "queued" if not grading else grading.failure.status if grading.failure else "AC"
            return f"submission {latest}: {state}"

        checks = []
        for name, check in (
            ("sign-in", session.require_sign_in),
            ("problem", statement),
            ("form", form),
            ("verdicts", verdicts),
        ):
            try:
                checks.append((name, True, check()))
            except (UpsolveError, Rejected) as error:
                checks.append((name, False, str(error)))
                if name == "sign-in":
                    break
        return checks
