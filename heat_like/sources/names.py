"""Files are known by absolute names, and shown as they were typed."""

import os

_typed_folders: dict[str, str] = {}


def absolute(path: str) -> str:
    if "://" in path:
        return path
    full = os.path.abspath(path)
    if os.path.basename(path) in ("", ".", ".."):  # a folder, whose parent was not typed
        _typed_folders[full] = "" if (folder := os.path.normpath(path)) == "." else folder
    else:
        _typed_folders[os.path.dirname(full)] = os.path.dirname(path)
    return full


def as_typed(path: str) -> str:
    if path in _typed_folders:
        return _typed_folders[path] or "."
    folder = os.path.dirname(path)
    while folder not in _typed_folders and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    if folder in _typed_folders:
        return os.path.join(_typed_folders[folder], os.path.relpath(path, folder))
    return path.removeprefix(os.getcwd() + "/")
