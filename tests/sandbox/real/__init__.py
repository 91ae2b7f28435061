# SPDX-License-Identifier: GPL-3.0-or-later
"""`--real`: Nova's libvirt driver, with QEMU under software emulation. See docs/contributing/real-guests.md."""
