"""What the soak scripts share."""

import os
import tempfile
from contextlib import chdir, contextmanager
from unittest.mock import patch

from tests.support.command import clean_environment


@contextmanager
def empty_folder():
    """Work in a new folder, with an empty home, no keys and no agent program."""
    with tempfile.TemporaryDirectory(prefix="soak-") as root:
        home, work = f"{root}/home", f"{root}/a/b/work"  # so deep that a mutated `../..` stays under the root
        for folder in (home, work):
            os.makedirs(folder)  # noqa: PTH103
        with chdir(work), patch.dict(os.environ, clean_environment(home) | {"PATH": os.defpath}, clear=True):
            yield
