"""A request's files are texts. An artifact that is binary or executable travels among them as a data URL."""

import binascii

_PLAIN, _EXECUTABLE = "data:application/octet-stream;base64,", "data:application/x-executable;base64,"
# Stands for a file that is there, but over the limit. That matters only if an operation needs it.
TOO_LARGE = "data:application/x-too-large,"


def pack_file(content: bytes, is_executable: bool = False) -> str:
    if not is_executable and b"\0" not in content:
        try:
            if not (text := content.decode()).startswith((_PLAIN, _EXECUTABLE, TOO_LARGE)):
                return text
        except UnicodeDecodeError:
            pass
    return (_EXECUTABLE if is_executable else _PLAIN) + binascii.b2a_base64(content, newline=False).decode()


def unpack_file(text: str) -> tuple[bytes, bool]:
    """The content, and whether it is executable. Raises ValueError for damaged base64."""
    for prefix in (_PLAIN, _EXECUTABLE):
        if text.startswith(prefix):
            return binascii.a2b_base64(text[len(prefix) :]), prefix == _EXECUTABLE
    return text.encode(), False
