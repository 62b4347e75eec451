"""The values that options may take. Nothing heavy is imported, since --help reads this."""

UNITS = ("word", "char")
SPLITS = ("auto", "sentences", "lines", "none")
TOKENIZERS = ("default", "whitespace", "treebank", "tweet")
SMOOTHINGS = ("kneser-ney", "witten-bell", "add-k", "none")

DEFAULT_MAX_COPY = 12

MOST_ORDER = 12
MOST_REMIXES = 1_000_000
MOST_CONTAINS = 3
MOST_LENGTH = 10_000_000  # tokens of running text in one call
MOST_MINIMUM = 10_000  # for min_words and min_chars
MOST_ROWS = 2**31 - 2  # tokens and n-grams are numbered in 32 bits
