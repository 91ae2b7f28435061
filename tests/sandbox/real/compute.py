# SPDX-License-Identifier: GPL-3.0-or-later
"""A host's nova-compute, with one change.

libvirt tells a shared volume by the type of its file system, and would refuse to migrate a guest with one of ours.
"""

import libvirt

libvirt.VIR_MIGRATE_LIVE |= libvirt.VIR_MIGRATE_UNSAFE

if __name__ == "__main__":
    from nova.cmd.compute import main

    main()
