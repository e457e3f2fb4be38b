"""What a model is called for."""

from enum import StrEnum


class Role(StrEnum):
    GENERATOR = "generator"
    CRITIC = "critic"
    # A critic's yes-or-no question. It has a prompt version of its own, and its calls are recorded as the critic's.
    CONFIDENCE = "confidence"
    # What a critic is told of its own program. It too has only a prompt version.
    OWN_PROGRAM = "own program"
    ANALYST = "analyst"
    TESTER = "tester"
    REVISER = "reviser"
    DEBUGGER = "debugger"
    BRUTE_FORCE = "brute force"
    INPUT_GENERATOR = "input generator"
    READER = "reader"
    VALIDATOR = "validator"
    CHECKER = "checker"
    # A program that is tested before anything is submitted.
    CANDIDATE = "candidate"
    # The rest work on projects.
    PLANNER = "planner"
    CODER = "coder"
    ASSESSOR = "assessor"
    REPAIRER = "repairer"
    SPECIFIER = "specifier"

    def recorded_for(self, model: str) -> str:
        """Return the text in `calls.role`. It identifies a recorded call and seeds it, so it can never change."""
        if self is Role.CRITIC:
            return f"critic {model}"
        if self is Role.SPECIFIER:
            return Role.ANALYST.value
        return self.value


# Each of these writes a program that tests other programs.
TOOL_ROLES = (Role.BRUTE_FORCE, Role.INPUT_GENERATOR, Role.VALIDATOR, Role.CHECKER)
