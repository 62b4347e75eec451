"""What `choose` and `hear` give back."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """One text that the evidence allows: a row of the table of Bayes' rule."""

    text: str
    probability: float  # the posterior, among all readings
    log10_prior: float
    log10_likelihood: float
    rules: tuple[str, ...] = ()  # that fired in its likeliest pronunciation, as "word: rule"
    unknown: tuple[str, ...] = ()  # its tokens that the model lacks

    @property
    def prior(self) -> float:
        return _power(self.log10_prior)

    @property
    def likelihood(self) -> float:
        return _power(self.log10_likelihood)

    @property
    def log10_product(self) -> float:
        return self.log10_prior + self.log10_likelihood


def _power(log10: float) -> float:
    return float("inf") if log10 > 308 else 10**log10
