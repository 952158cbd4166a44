"""Sizes as people write them."""

SUFFIXES = ("", "K", "M", "G")


def format_size(size: int) -> str:
    # The largest suffix that leaves a whole number.
    power = max(n for n in range(len(SUFFIXES)) if size % 1024**n == 0)
    return f"{size // 1024**power}{SUFFIXES[power]}"
