# SPDX-License-Identifier: GPL-3.0-or-later
"""`module_parts.py OPTIONS.json`: run scaling_group, and print the seconds of CPU that each part of that takes."""

import gc
import io
import json
import time
from contextlib import redirect_stdout
from importlib import import_module

MODULE = "ansible_collections.flotilla.openstack.plugins.modules.scaling_group"


def run() -> None:
    try:
        with redirect_stdout(io.StringIO()) as result:
            import_module(MODULE).main()
    except SystemExit as end:
        if end.code:
            raise SystemExit(result.getvalue()) from None


def main() -> None:
    gc.set_threshold(200_000, 20, 20)  # as the launcher does
    parts = {
        "Python starts, and imports AnsibleModule": lambda: import_module("ansible.module_utils.basic"),
        "Importing the collection": lambda: import_module(MODULE),
        "Importing openstacksdk": lambda: import_module("openstack"),
        "Logging in, looking, planning and reporting": run,
    }
    seconds: dict[str, float] = {}
    for name, part in parts.items():
        part()
        seconds[name] = time.process_time() - sum(seconds.values())
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
