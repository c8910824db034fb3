"""Runs the binary, shows its progress, and turns its failures into exceptions."""

import json
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any


class Error(Exception):
    """A command has failed. `exit_status` is the binary's, and `report` is what it printed, if anything."""

    def __init__(self, message: str, exit_status: int, report: Any = None) -> None:
        super().__init__(message)
        self.exit_status = exit_status
        self.report = report


def binary() -> str:
    """The binary that was installed with this package, even if its folder is not on the PATH."""
    folders = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))]
    for folder in [*folders, None]:
        if found := shutil.which("gdsrun", path=folder):
            return found
    raise FileNotFoundError("the gdsrun binary is not installed beside this package")


class Log:
    """Prints the binary's log as it arrives, and keeps its errors. Each step's name overwrites the one before."""

    def __init__(self, is_quiet: bool) -> None:
        self.is_quiet = is_quiet
        self.errors: list[str] = []
        self.width = 0

    def follow(self, lines: Iterable[str]) -> None:
        for line in lines:
            # A wrong flag is reported before the log starts, as plain text.
            event = json.loads(line) if line.startswith("{") else {"level": "ERROR", "message": line.rstrip()}
            if event["level"] == "ERROR":
                self.errors.append(event["message"])
            elif event["level"] == "WARN":
                self.show(f"warning: {event['message']}", end="\n")
            elif "step" in event and not self.is_quiet:
                self.show(f"{event['region']}: {event['step']}", end="\r")
            # The files in which rows travel are no news.
            elif not self.is_quiet and tempfile.gettempdir() not in event["message"]:
                self.show(event["message"], end="\n")

    def show(self, text: str, end: str) -> None:
        print(text.ljust(self.width), end=end, file=sys.stderr, flush=True)
        self.width = len(text) if end == "\r" else 0


def call(arguments: list[str], environment: Mapping[str, str], is_quiet: bool) -> Any:
    """Runs one command, and returns the JSON that it prints."""
    log = Log(is_quiet)
    with tempfile.TemporaryFile() as stdout:
        # In a session of its own, the binary gets one signal from here, and not a second from the terminal or kernel.
        with subprocess.Popen(
            [binary(), "--json", "--log-format=json", "--log-steps", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=environment,
            encoding="utf-8",
            start_new_session=True,
        ) as process:
            try:
                log.follow(process.stderr or [])
            except BaseException:
                # The run drops its graphs and releases its leases before the cell ends.
                process.send_signal(signal.SIGINT)
                process.communicate()
                raise
        if log.width:
            log.show("", end="\r")
        stdout.seek(0)
        report = json.loads(stdout.read() or "null")
    if process.returncode != 0:
        message = "\n".join(log.errors) or f"gdsrun ended with the status {process.returncode}"
        raise Error(message, process.returncode, report)
    return report
