import json
import math

from hypothesis import given
from hypothesis import strategies as st

from markovtext._support.printing import as_json, printable, table


def test_control_characters_are_written_out():
    assert printable("a\x1b[2J\x9b\u202e\nb", keep="\n") == "a\\x1b[2J\\x9b\\u202e\nb"


def test_columns_line_up_in_any_script():
    assert (
        table(["w", "n"], [["猫", "1"], ["e\u0301", "22"]], "<>") == "w    n\n猫   1\ne\u0301   22"
    )


@given(st.text())
def test_json_is_valid_one_line_and_free_of_controls(text):
    line = as_json({"text": text, "numbers": [-math.inf, math.nan, 1.5]})
    assert printable(line) == line
    assert json.loads(line) == {"text": text, "numbers": [None, None, 1.5]}
