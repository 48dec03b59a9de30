#!/bin/sh
path=$(mktemp -d)
