# SPDX-License-Identifier: GPL-3.0-or-later
"""A stand-in on the guests' PATH, so that they tell of a cloud-init of their own and not of this machine's."""

import math

from ..faults import Faults, hits
from .databases import Server

_CLOUD_INIT = """\
#!/bin/sh
# In place of cloud-init. It answers `status --long` as 24.1 does, and its time runs from the first question.
[ "$1" = status ] || { echo "The sandbox's cloud-init has only 'status'." >&2; exit 2; }
if [ -n "$CLOUD_INIT_NEEDS_ROOT" ] && [ -z "$SUDO_USER" ]; then
    echo "PermissionError: [Errno 13] Permission denied: '/run/cloud-init/cloud.cfg'" >&2
    exit 1
fi
say() {
    printf 'status: %s\\nextended_status: %s\\nboot_status_code: enabled-by-generator\\n' "$1" "$2"
    printf 'detail: DataSourceConfigDrive\\nerrors:%b\\nrecoverable_errors:%b\\n' "${4:- []}" "${5:- {\\}}"
    exit "$3"
}
[ "$CLOUD_INIT_END" = never ] && say "not started" "not started" 0
[ -e ~/.cloud-init-began ] || date +%s > ~/.cloud-init-began
[ "$(date +%s)" -lt $(($(cat ~/.cloud-init-began) + CLOUD_INIT_SECONDS)) ] && say running running 0
touch ~/.cloud-init-ended
case $CLOUD_INIT_END in
    error) say error "error - done" 1 "\\n\\t- ('scripts_user', RuntimeError('Runparts: 1 failures (runcmd)'))" ;;
    degraded) say done "degraded done" 2 "" "\\nDEPRECATED:\\n\\t- A key is deprecated." ;;
    *) say done done 0 ;;
esac
"""
PROGRAMS = {"cloud-init": _CLOUD_INIT}


def environment(faults: Faults, server: Server) -> dict[str, str]:
    """What tells the stand-in how to behave."""
    ends = {"never": faults.cloud_init_off, "error": faults.cloud_init_error, "degraded": faults.cloud_init_degraded}
    return {
        "CLOUD_INIT_END": next((end for end, it in ends.items() if hits(it, server.name, server.id)), "done"),
        "CLOUD_INIT_SECONDS": str(math.ceil(faults.cloud_init_seconds)),
        "CLOUD_INIT_NEEDS_ROOT": "yes" if hits(faults.cloud_init_needs_root, server.name, server.id) else "",
    }
