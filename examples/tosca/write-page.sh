#!/bin/sh
printf '%s\n' "$text" >"$file"
