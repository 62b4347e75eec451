import pytest

import markovtext


def speeches(found):
    return [(record.speaker, record.text.strip()) for record in found.records]


def test_a_sentence_runs_over_its_cues(reading, inputs):
    assert reading(inputs / "film.srt").records == [("The bus is late and so am I.\n\n", 3, "")]


def test_subrip(reading, write):
    cues = [
        "{\\an8}- Is it late?\n- <font color=red>Yes</font>",
        "[rain falls]",
        "SAM: (sighs) We walk\nhome.",
        "♪ la la ♪",
        "1984",
    ]
    srt = "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues)
    )
    assert speeches(reading(write("a.txt", srt))) == [
        ("", "Is it late?"),
        ("", "Yes"),
        ("SAM", "We walk home."),
        ("", "la la"),
        ("", "1984"),
    ]


def test_webvtt(reading, write):
    vtt = (
        "WEBVTT - a talk\n\nSTYLE\n::cue { color: red }\n\nNOTE not\nspoken\n\n"
        "intro\n00:01.000 --> 00:02.000 align:left\n<v.loud Sam Lee>Tea &amp; toast\n\n"
        "00:02.000 --> 00:03.000\n<v Sam Lee>at <00:02.500><b>one</b>.</v>\n\n"
        "00:03.000 --> 00:04.000\n<v Kim>No.\n"
    )
    path = write("a.vtt", vtt)
    assert speeches(reading(path)) == [("Sam Lee", "Tea & toast at one."), ("Kim", "No.")]
    assert markovtext.load(path, speaker="sam lee").remix(raw=True) == "Tea & toast at one."


def test_automatic_captions_are_read_once_and_a_line_at_a_time(reading, write):
    cues = [" \nthe<00:01.500><c> bus</c>", "the bus\n ", "the bus\nis<00:02.500><c> late</c>"]
    vtt = "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:02.000\n{cue}\n\n" for cue in cues)
    assert speeches(reading(write("a.vtt", vtt))) == [("", "the bus"), ("", "is late")]


def test_lyrics(reading, inputs, write):
    assert "".join(reading(inputs / "song.lrc").texts) == "\n\nThe bus is late\nand so am I\n"
    song = "[00:01.00][00:09.00]la <00:01.50>la\n[00:02.00]\n[00:03.00]dum\n"
    assert "".join(reading(write("song", song)).texts) == "la la\n\ndum\n"


def test_a_play(reading, inputs):
    assert speeches(reading(inputs / "play.txt")) == [
        ("ROBIN", "The bus is late, and I am cold."),
        ("SAM", "Then we shall walk."),
        ("SAM", "The road is long."),
        ("ROBIN", "So is the wait."),
    ]
    assert markovtext.load(inputs / "play.txt", speaker="sam").info()["sequences"] == 2


@pytest.mark.parametrize("cue", ["{}.\n", "{}:\n", "{}. ", "{}\n", "  {} (aside): "])
def test_the_ways_to_name_a_speaker(reading, write, cue):
    scene = (
        f"SCENE I. A road.\n\n{cue.format('MRS. LEE')}It is late (I think),\nand cold.\n\n"
        f"Enter a bus.\n\n{cue.format('FIRST GUARD')}[_Waving._] Stop!\n\n"
    )
    expected = [("MRS. LEE", "It is late (I think),\nand cold."), ("FIRST GUARD", "Stop!")]
    assert speeches(reading(write("a.txt", scene * 2))) == expected * 2


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
def test_a_long_preface_does_not_hide_a_play_and_is_nobodys_speech(reading, write, name):
    parts = ["PREFACE.", *["Some words about the play. " * 10] * 100, *["AL. Hi.", "BO. Bye."] * 9]
    found = reading(write(name, ("<p>" if name == "a.html" else "\n\n").join(parts)))
    assert speeches(found) == [("AL", "Hi."), ("BO", "Bye.")] * 9
    assert found.notes == ["left out 101 paragraphs without a speaker"]


def test_colour_codes_do_not_hide_a_play(reading, write):
    assert (
        reading(write("a.txt", "\x1b[1mAL:\x1b[0m Hi.\nBO: Bye.\n" * 2)).speakers
        == ["AL", "BO"] * 2
    )


def test_names_in_small_letters_count_when_a_speaker_is_asked_for(reading, write):
    path = write("a.txt", "Robin: Is it late?\nSam Lee: It is.\nRobin: Oh.\n")
    assert reading(path).kinds == ["plain text"]
    assert speeches(reading(path, speaker="sam lee")) == [("Sam Lee", "It is.")]


@pytest.mark.parametrize(
    "text",
    [
        "MONDAY: rain (again).\nTUESDAY: sun.\n" * 5,
        "Weather: rain.\nMood: fine.\n" * 5,
        "CPU: the chip.\nRAM: the memory.\nROM: more of it.\nSSD: the disk.\n",
        "INFO: started\nERROR: stopped\n" * 5,
        "II.\nA line of verse\n\nIII.\nAnd another\n\n" * 5,
        "<s> the cat sat\n<s> a dog ran\n",
        "[09:15] woke up\n[10:30] went out\n",
    ],
)
def test_diaries_glossaries_and_logs_stay_plain(reading, write, text):
    found = reading(write("a.txt", text))
    assert (found.kinds, found.texts) == (["plain text"], [text])
