#!/bin/sh
set -eu
cd "$(dirname "$0")"
python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check -r requirements.txt
npm install --no-package-lock --ignore-scripts --no-audit --no-fund --no-update-notifier
