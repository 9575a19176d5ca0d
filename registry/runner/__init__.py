"""Rules written in Python. Importing this package loads neither pandas nor any rule."""

from registry.runner.batch import Failure, Runner
from registry.runner.source import check_source, package_versions

__all__ = ["Failure", "Runner", "check_source", "package_versions"]
