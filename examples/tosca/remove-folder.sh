#!/bin/sh
# The create may have failed before it made the folder.
[ -z "$path" ] || rmdir "$path"
