"""The libraries that only training needs."""

from importlib.util import find_spec

from deepaoa_ros.errors import InputError


def need(module: str) -> None:
    if not find_spec(module):
        raise InputError(f"This needs {module}: run make install, or install deepaoa_ros with its train extra.")
