import random
import subprocess
import sys

from tests.remix.conftest import PARTS


def chatter(count, seed=0):
    """Distinct messages, put together at random from model-written parts."""
    rng, found = random.Random(seed), {}
    parts = {name: options.split("|") for name, options in PARTS.items()}
    while len(found) < count:
        chosen = {name: rng.choice(options) for name, options in parts.items()}
        found["{who} {did} {where} {when}, because {why}".format(**chosen)] = None
    return list(found)


def rare_word(number):
    """Digits would not do, as they make no difference to a repeat."""
    return "zq" + "".join("bcdfghjklm"[int(digit)] for digit in f"{number:05}") + "x"


def bytes_in(folder):
    """By another process, since closing a brain's file here would drop SQLite's locks."""

    script = (
        "import sys\nfor name in sys.argv[1:]: sys.stdout.buffer.write(open(name, 'rb').read())"
    )
    return subprocess.check_output([sys.executable, "-S", "-c", script, *folder.iterdir()])
