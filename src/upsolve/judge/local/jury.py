"""A problem's own checker or interactor, run in a box of its own by the testlib or the Kattis protocol."""

import re
from collections.abc import Sequence

from upsolve.errors import JudgeError
from upsolve.judge.local.box import Allowance, Box, Ending
from upsolve.judge.local.building import CompileError, build
from upsolve.judge.local.languages import Languages, Toolchain
from upsolve.judge.local.running import left_file, run
from upsolve.problems.problem import JuryProgram
from upsolve.text import decode

# Exit statuses for (accepted, rejected). testlib: 1 wrong answer, 2 presentation, 4 trailing output,
# 7 partial points, 8 early end of file. Its 3 means that the jury is at fault.
_STATUSES = {"kattis": (42, {43}), "testlib": (0, {1, 2, 4, 7, 8})}
# Python, Java and Node exit with 1 on an uncaught exception, which testlib would read as a wrong answer.
_CRASH_REPORT = re.compile(r"^Traceback \(most recent call last\)|^Exception in thread|^Node\.js v", re.MULTILINE)


def main_source(program: JuryProgram, languages: Languages) -> tuple[str, Toolchain]:
    sources = {name: language for name in program.files if (language := languages.name_for_file(name))}
    if not sources:
        raise JudgeError(f"the checker ({', '.join(program.files)}) is in no known language")
    name = next(
        (name for name in sources if re.search(rb"\bmain\s*\(|__main__", program.files[name])), next(iter(sources))
    )
    return name, languages.toolchain(sources[name])


class Jury:
    def __init__(self, box: Box, toolchain: Toolchain, program: JuryProgram, main: str, seconds: float) -> None:
        source = decode(program.files[main])
        others = {name: data for name, data in program.files.items() if name != main}
        # The build compiles one file, so a validator in several parts is joined into one.
        source += "".join(f'\n#include "{name}"' for name in others if name.endswith((".cc", ".cpp", ".c")))
        try:
            build(box, toolchain, source, others)
        except CompileError as error:
            raise JudgeError(f"the checker {main} does not compile: {error}") from None
        self.box, self._protocol = box, program.protocol
        self._command = toolchain.command(toolchain.language.run, source, program=box.program, memory=2048, stack=256)
        self.allowance = Allowance(seconds, 2560, 512, reserves_address_space=toolchain.language.reserves_address_space)

    def prepare(self, given: bytes, answer: bytes, flags: Sequence[str]) -> list[str]:
        """Lay out one test's files and return the command that judges it."""
        self.box.clear(self.box.scratch)
        (self.box.scratch / "input").write_bytes(given)
        (self.box.scratch / "answer").write_bytes(answer)
        if self._protocol == "testlib":
            return [*self._command, "input", "output", "answer"]
        (self.box.scratch / "feedback").mkdir()
        return [*self._command, "input", "answer", "feedback/", *flags]

    def check(self, given: bytes, output: bytes, answer: bytes, flags: Sequence[str]) -> str | None:
        command = self.prepare(given, answer, flags)
        if self._protocol == "testlib":
            (self.box.scratch / "output").write_bytes(output)
        finished = run(self.box, command, self.allowance, output if self._protocol == "kattis" else b"")
        return self.complaint(finished.ending, finished.stderr)

    def complaint(self, ending: Ending, stderr: str) -> str | None:
        """Why the output is wrong, or None if it is right."""
        accepted, rejected = _STATUSES[self._protocol]
        if ending.reason or ending.code not in {accepted, *rejected} or _CRASH_REPORT.search(stderr):
            how = f"passed its {ending.reason} limit" if ending.reason else f"ended with status {ending.code}"
            raise JudgeError(f"the checker {how}: {stderr.strip()[-500:] or 'it gave no message'}")
        if ending.code == accepted:
            return None
        feedback = self.box.scratch / "feedback"
        message = b"" if feedback.is_symlink() else left_file(feedback / "judgemessage.txt")
        return (message[:1000].decode(errors="replace") or stderr[:1000]).strip() or "rejected by the checker"
