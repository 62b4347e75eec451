"""The chain conditioned on a request's rules, for requests that free walks seldom meet."""
