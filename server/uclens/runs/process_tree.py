"""A shell command with all that it starts, which end together."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias

Process: TypeAlias = "subprocess.Popen[bytes]"
_Start: TypeAlias = "partial[Process]"


def process_tree(
    command: str, folder: Path, environment: dict[str, str], output: IO[bytes]
) -> AbstractContextManager[Process]:
    """The shell's process. At the end it is killed, and so are those whose parents have long gone."""
    start: _Start = partial(
        subprocess.Popen,
        command,
        shell=True,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
    )
    return _kept_together(start)


if sys.platform == "win32":
    import ctypes

    import win32job

    _CREATE_SUSPENDED = 0x4

    @contextmanager
    def _kept_together(start: _Start) -> Iterator[Process]:
        """In a job object, which Windows also ends if we are killed."""
        with closing(win32job.CreateJobObject(None, "")) as job:
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(job, kind)
            limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(job, kind, limits)
            # Suspended, so that it starts nothing before it is in the job.
            process = start(creationflags=_CREATE_SUSPENDED)
            try:
                win32job.AssignProcessToJobObject(job, process._handle)
                ctypes.windll.ntdll.NtResumeProcess(ctypes.c_void_p(process._handle))
                yield process
            finally:
                win32job.TerminateJobObject(job, 1)
                process.kill()
                process.wait()

else:

    @contextmanager
    def _kept_together(start: _Start) -> Iterator[Process]:
        """In a process group."""
        process = start(start_new_session=True)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
