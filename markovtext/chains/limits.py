"""How large a request on a chain may be."""

MOST_STEPS = 10**18  # of a forecast
MOST_DENSE = 10_000  # states in `to_numpy`, which then takes 800 MB
MOST_SOLVED = 4_000  # states that a solver holds as a dense matrix
MOST_WORK = 3 * 10**9  # multiplications in a loop over a sparse matrix: a few seconds
MOST_PATHS = 10_000
MOST_HIDDEN = 2_000  # hidden states
MOST_CELLS = 30_000_000  # observations times hidden states, and hidden states times their kinds
MOST_DECODING = 5 * 10**9  # observations times hidden states, squared
