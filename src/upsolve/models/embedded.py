"""llama.cpp as a child process that lives no longer than the command."""

import os
import secrets
import subprocess
import sys
import tempfile

from upsolve.errors import UpsolveError
from upsolve.models.model import ModelSpec
from upsolve.models.weights import gguf_file


class EmbeddedServer:
    def __init__(self, spec: ModelSpec) -> None:
        path = gguf_file(spec.alias.weights or "")
        self.key = secrets.token_hex(16)
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(path), str(spec.context_tokens)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                # Threads that spin while they wait make it ten times slower on a machine that has other work.
                env={"GOMP_SPINCOUNT": "10000", **os.environ, "UPSOLVE_SERVER_KEY": self.key},
                start_new_session=True,
            )
            assert self._process.stdout is not None
            address = self._process.stdout.readline().strip()
            if not address.startswith("http"):
                self.close()
                log.seek(0)
                lines = log.read().strip().splitlines() or [f"exit status {self._process.returncode}"]
                raise UpsolveError(f"the local model {path} did not start: {lines[-1]}")
        self.url = f"{address}/v1"

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


def _serve(path: str, context_tokens: int) -> None:
    announce = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = path
    params.n_ctx = context_tokens
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [os.environ["UPSOLVE_SERVER_KEY"]]
    params.ui = False
    params.verbosity = 1
    params.cache_ram_mib = 512
    if hasattr(os, "sched_getaffinity"):
        # More threads than the cores that we may use makes llama.cpp many times slower.
        threads = min(len(os.sched_getaffinity(0)), 8)
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    server = xllamacpp.Server(params)
    print(server.listening_address, file=announce, flush=True)
    sys.stdin.read()  # returns when the parent ends, even by kill -9
    os._exit(0)


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]))
