#!/bin/bash
# SPDX-License-Identifier: GPL-3.0-or-later
# QEMU as the hosts run it: each guest gets 8 KiB less memory than libvirt asks for.
# Under software emulation, QEMU 7.2 misses writes during a live migration if the memory is a multiple of 256 KiB.
# The guest's kernel then crashes now and then on the new host. Any other size is tracked page by page.
previous=
for argument; do
  shift
  if [[ $previous == -m ]]; then
    argument="$((argument * 1024 - 8))k"
  elif [[ $argument =~ ^(.*\"memory-backend-ram\".*\"size\":)([0-9]+)(.*)$ ]]; then
    argument="${BASH_REMATCH[1]}$((BASH_REMATCH[2] - 8192))${BASH_REMATCH[3]}"
  fi
  set -- "$@" "$argument"
  previous=$argument
done
exec /usr/bin/qemu-system-x86_64 "$@"
