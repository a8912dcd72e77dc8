"""Runs exported predict.py scripts in one process. It reads their command lines as JSON, and writes what each said."""

import contextlib
import io
import json
import runpy
import sys

said = []
for script, *arguments in json.load(sys.stdin):
    sys.argv = [script, *arguments]
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        try:
            runpy.run_path(script, run_name="__main__")
        except SystemExit as stop:
            print(stop, file=sys.stderr)
    said.append(errors.getvalue())
json.dump(said, sys.stdout)
