"""Reads the files that users give beside templates. Any of them may hold secrets, so no error quotes one."""

import json
from typing import Any

from heat_like.errors import HeatLikeError
from heat_like.settings import Limits
from heat_like.sources.gather import read_given
from heat_like.template.loading.document import Document, load_map
from heat_like.template.loading.json_text import strict_json


def read_map(path: str, limits: Limits, what: str) -> Document:
    """A map in JSON or YAML."""
    return load_map(read_given(path, limits), path, limits, what, holds_values=True)


def parse_json(text: str, name: str, limits: Limits) -> Any:
    try:
        return strict_json(text, limits.max_nesting)
    except json.JSONDecodeError as error:
        raise HeatLikeError(f"{name}:{error.lineno}:{error.colno}: error: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise HeatLikeError(f"{name} is nested more than {limits.max_nesting} deep ([limits] max_nesting)") from None
    except UnicodeEncodeError:
        raise HeatLikeError(f"{name} holds half of a surrogate pair") from None
    except ValueError as error:
        raise HeatLikeError(f"{name} is not valid JSON: {error}") from None
