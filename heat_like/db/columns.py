"""Column types that behave alike on SQLite, PostgreSQL and MariaDB. The migrations use them too: never change one."""

import re
from typing import Any

import sqlalchemy as sa

_MARIADB = ("mysql", "mariadb")
# MariaDB makes LONGTEXT and LONGBLOB of this length. Naming those types would import its dialect in every command.
_LONG = 2**29
# Its other collations ignore case, accents or trailing spaces.
_EXACT = "utf8mb4_nopad_bin"
_ESCAPE = "\ufdd0"
_ESCAPED = re.compile(f"{_ESCAPE}(.)")


class _AnyText(sa.TypeDecorator[str]):
    """PostgreSQL's text cannot hold NUL, so that is stored as a noncharacter and a 0."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return value and value.replace(_ESCAPE, _ESCAPE * 2).replace("\0", f"{_ESCAPE}0")

    def process_result_value(self, value: str | None, dialect: Any) -> str | None:
        if value and _ESCAPE in value:
            return _ESCAPED.sub(lambda match: "\0" if match[1] == "0" else match[1], value)
        return value


def _text(length: int | None) -> sa.String:
    usual = sa.String(length) if length else sa.Text()
    exact = sa.String(length, _EXACT) if length else sa.Text(_LONG, _EXACT)
    return usual.with_variant(exact, *_MARIADB).with_variant(_AnyText(), "postgresql")


WORD, ID, DIGEST, NAME, TEXT = map(_text, (16, 36, 64, 255, None))
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SEALED = sa.LargeBinary().with_variant(sa.LargeBinary(_LONG), *_MARIADB)
