"""Saves a command's result in the file that a flag names."""

from heat_like.errors import HeatLikeError


def save(path: str, text: str) -> None:
    try:
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(text)
    except (OSError, ValueError) as error:
        raise HeatLikeError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None
