#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs one of the collection's modules from the files that the controller has installed. _unpacked.py sends it.

Ansible passes this script on as it is, with a file of options, because of the word WANT_JSON.
"""

import gc
import io
import json
import runpy
import sys
from pathlib import Path
from types import ModuleType


def main() -> None:
    gc.set_threshold(200_000, 20, 20)
    given = Path(sys.argv[1])
    options = json.loads(given.read_bytes())
    given.unlink()  # it may hold a password
    launch = options.pop("_flotilla")
    if not all(Path(folder).is_dir() for folder in launch["packages"].values()):  # as in a container
        print(json.dumps({"flotilla_needs_packing": True}))
        return
    # Only these come from the controller. openstacksdk is this interpreter's own.
    for name, folder in launch["packages"].items():
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__dict__.update(__path__=[folder], __file__=f"{folder}/__init__.py")
    arguments = {"ANSIBLE_MODULE_ARGS": {**options, "_ansible_module_name": launch["name"]}}
    sys.argv[1:], sys.stdin = [], io.TextIOWrapper(io.BytesIO(json.dumps(arguments).encode()))
    runpy.run_module(launch["module"], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
