"""The sampler, the rules that a remix obeys, and steering."""
