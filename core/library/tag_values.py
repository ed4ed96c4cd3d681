"""Multi-valued tags, which a ``Track`` holds as one string joined by semicolons."""


def split_values(tag: str) -> list[str]:
    """Split "Rock; Pop" into ["Rock", "Pop"]. An empty ``tag`` has no values."""
    return [value for part in tag.split(";") if (value := part.strip())]


def get_first_value(tag: str) -> str:
    return next(iter(split_values(tag)), "")
