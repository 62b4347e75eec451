"""What may name a file."""

import os

StrPath = str | os.PathLike[str]
