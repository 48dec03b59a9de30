"""A step's physical name, for a cloud that takes only short ones."""

_UNIQUE_END = 13


def shortened(physical_name: str, longest: int) -> str:
    """It is cut before the end that makes it unique."""
    return physical_name[:-_UNIQUE_END][: longest - _UNIQUE_END] + physical_name[-_UNIQUE_END:]
