"""Drives the gdsrun binary, which the wheel brings. Each method of `Project` runs one of its commands."""

from ._process import Error
from ._project import Project
from ._run import Run

__all__ = ["Error", "Project", "Run"]
