"""The reference implementation. Students see only a function's signature and docstring."""


def balance(amount: float, rate: float, years: int) -> float:
    """Return what `amount` is worth after `years` years at a yearly `rate`, such as 0.05."""
    return amount * (1 + rate) ** years
