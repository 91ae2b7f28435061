---
minor_changes:
  - The sandbox runs real guests under libvirt and QEMU with ``--real``, and ``make test-real`` tests the collection on
    them. docs/tested.md says what is tested where.
