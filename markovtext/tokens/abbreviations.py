"""Words whose full stop belongs to them. Mostly English, with the commonest of its neighbours."""

# These lead into what follows, so they never end a sentence.
LEADING = frozenset(
    """
    Mr Mrs Ms Mx Messrs Mme Mlle Dr Drs Prof Rev Fr Hon Pres Gov Sen Sens Rep Reps Atty Supt
    Gen Col Maj Capt Lt Lieut Sgt Cpl Pvt Adm Cmdr Brig Insp Mt Ft Sra Srta Dra Hr Mgr Msgr
    mr mrs dr prof vs v viz cf Cf e.g i.e E.g I.e z.B bzw vgl ca approx
    г т ул им см стр тов
    """.split()  # noqa: SIM905
)

# These may also be the last word of a sentence.
TRAILING = frozenset(
    """
    St Ste Jr Sr Esq Inc Ltd Co Corp Bros Dept Univ Assn Ave Blvd Rd Ph.D etc al ft lb lbs oz sq
    Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Tues Thurs Fri hr hrs yd yds mm cm ml mg cc
    Calif Fla Mich Conn Tenn Va Ga Ky Md Pa Okla Colo Ariz Wis Minn Ala usw
    """.split()  # noqa: SIM905
)

# These are abbreviations before a number, and may be ordinary words elsewhere.
NUMBERED = frozenset(
    """
    no nos nr fig figs vol vols p pp ch chap sec art eq eqn op ref para pt ed
    """.split()  # noqa: SIM905
)

# A number with a stop is an ordinal after these, however short the text: "am 3. Mai".
BEFORE_ORDINALS = ("am", "im", "vom", "zum", "zur", "beim", "der", "den", "dem", "des")


def _is_dotted(word: str) -> bool:
    """Like "U.S" or "p.m": single letters with full stops between."""
    return len(word) > 2 and len(word) % 2 == 1 and word[::2].isalpha() and set(word[1::2]) == {"."}


def keeps_its_stop(word: str) -> bool:
    initial = len(word) == 1 and word.isupper() and word != "I"
    return word in LEADING or word in TRAILING or initial or ("." in word and _is_dotted(word))
