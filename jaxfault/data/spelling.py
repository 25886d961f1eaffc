"""Comparing names that people spell in several ways."""


def letters_of(name: str) -> str:
    """Its letters and digits alone, without case.

    >>> letters_of("HIT-SM") == letters_of("hit_sm")
    True
    """
    return "".join(filter(str.isalnum, name.casefold()))
