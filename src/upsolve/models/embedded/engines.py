"""The two engines: OpenVINO, which is faster, for the families that it can run here, and llama.cpp for any GGUF."""

import functools
import importlib.util
import logging
import os
import secrets
import subprocess
import sys
import tempfile
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import IO, Any

from upsolve.cache import cache_folder, staged
from upsolve.errors import InputError, UpsolveError
from upsolve.models.child import Child
from upsolve.models.embedded import BATCH_SIZE
from upsolve.models.embedded.capacity import gigabytes, require_disk
from upsolve.models.embedded.model_file import ModelFile, as_served
from upsolve.models.embedded.room import Room
from upsolve.models.failures import Failure
from upsolve.models.transports import Completion, Endpoint, directly
from upsolve.stopping import Stop, in_background
from upsolve.text import last_line

_ENVIRONMENT = {
    # Threads that spin while they wait make an engine ten times slower on a machine that has other work.
    "GOMP_SPINCOUNT": "10000",
    # Huge pages help because every pass reads all the weights.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}

log = logging.getLogger(__name__)


class _EngineProcess(Child):
    """Starts an engine's module, sends it `settings` and waits for its greeting."""

    def __init__(self, module: str, settings: object, weights: str) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it is read when the process has ended)
        super().__init__(f"{__package__}.{module}", _ENVIRONMENT | os.environ, self._log)
        try:
            self.pipe.send(settings)
            self.greeting: str = self.pipe.recv()
        except (EOFError, OSError):
            raise UpsolveError(f"the local model {weights} did not start: {self.cause_of_exit()}") from None

    def cause_of_exit(self) -> str:
        """Wait for the process to end, and return its last line of output with its exit status."""
        status = self.process.wait()
        size = os.fstat(self._log.fileno()).st_size
        output = os.pread(self._log.fileno(), size, 0)  # every call in flight reads it at once
        return f"{last_line(output.decode(errors='replace'))} (exit status {status})".lstrip()


class LlamaCpp:
    # This is enough for a full batch of function problems. A machine that is short of memory gets less.
    ROOM_TOKENS = 16_384

    def __init__(self, file: ModelFile, room_tokens: int) -> None:
        self._key = secrets.token_hex(16)
        self._room = Room(room_tokens, BATCH_SIZE)
        settings = (file.path, self._key, room_tokens, BATCH_SIZE, as_served(file.chat_template))
        self.child = _EngineProcess("llama_serving", settings, file.path)

    @staticmethod
    def memory(file: ModelFile, tokens: int) -> int:
        return file.size + 2 * tokens * file.numbers_per_token

    @staticmethod
    def prepare(file: ModelFile) -> None:
        """llama.cpp reads the file as it is."""

    def complete(self, body: dict[str, Any], tokens: int, timeout: float, stop: Stop) -> Completion:
        with self._room.taken(tokens):
            stop.check()
            return directly(Endpoint("local", f"{self.child.greeting}/v1", self._key, timeout), body)


class OpenVino:
    # A token takes half the memory here, which leaves room to keep prompts for their next use.
    ROOM_TOKENS = 32_768

    def __init__(self, file: ModelFile, room_tokens: int) -> None:
        settings = (_network_folder(file), room_tokens, as_served(file.chat_template))
        self.child = _EngineProcess("openvino_engine.serving", settings, file.path)
        send_handle(self.child.pipe, _turns().fileno(), self.child.process.pid)

    @staticmethod
    def memory(file: ModelFile, tokens: int) -> int:
        """Weights take a byte each. So do a token's numbers, and their scales an eighth more."""
        return file.weight_count + tokens * file.numbers_per_token * 9 // 8

    @staticmethod
    def prepare(file: ModelFile) -> None:
        folder = _network_folder(file)
        if folder.exists():
            return
        require_disk(file.path, {folder.parent: file.weight_count})
        log.warning("preparing it for the engine in %s: %s, once", folder, gigabytes(file.weight_count))
        with staged(folder) as draft:
            command = [sys.executable, "-P", "-m", f"{__package__}.openvino_engine.preparing", file.path, str(draft)]
            result = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if result.returncode:
                cause = last_line(result.stderr) or f"exit status {result.returncode}"
                raise UpsolveError(f"the local model {file.path} did not start: {cause}. Try UPSOLVE_ENGINE=llama.cpp")

    def complete(self, body: dict[str, Any], tokens: int, timeout: float, stop: Stop) -> Completion:
        stop.check()
        try:
            return in_background(lambda: self.child.ask(body)).result(timeout)
        except TimeoutError:
            raise Failure(f"no reply within {timeout:g} s") from None
        except OSError as error:
            raise Failure(f"the engine cannot be reached: {error}") from None
        except EOFError:
            raise Failure(f"the engine stopped: {self.child.cause_of_exit()}") from None


Engine = LlamaCpp | OpenVino


def engine_for(file: ModelFile) -> type[Engine]:
    wanted = os.environ.get("UPSOLVE_ENGINE", "")
    if wanted not in ("", "llama.cpp"):
        raise InputError(f"UPSOLVE_ENGINE is {wanted!r}; set it to llama.cpp or leave it unset")
    if file.of_known_family and not wanted and importlib.util.find_spec("openvino_genai"):
        return OpenVino
    return LlamaCpp


@functools.cache
def _turns() -> IO[bytes]:
    """Return the file that this process's engines lock for each pass. Each uses all cores, so they must take turns."""
    return tempfile.TemporaryFile()


def _network_folder(file: ModelFile) -> Path:
    return cache_folder("models") / f"{Path(file.path).stem}-{file.key[:12]}.openvino"
