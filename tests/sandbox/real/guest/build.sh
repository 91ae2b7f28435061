#!/bin/bash
# SPDX-License-Identifier: GPL-3.0-or-later
# build.sh tiny|debian FILE: build a qcow2 image from the Debian mirror that this machine uses. It mounts no image.
set -euo pipefail
kind=$1 out=$(realpath "$2") here=$(dirname "$(realpath "$0")")
export PATH=$PATH:/usr/sbin
work=$(mktemp -d "$out.XXXX") && trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work" && cd "$work"

kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ {print $2}')
version=${kernel#linux-image-}
apt-get -qq -o APT::Sandbox::User=root download "$kernel" busybox-static
for deb in *.deb; do dpkg -x "$deb" packages; done
depmod -b packages "$version"

# The initial RAM disk loads every driver that a guest needs, so the root disk holds no module.
mkdir -p initrd/{bin,modules,dev,root}
cp packages/bin/busybox initrd/bin/
modprobe -d packages -S "$version" --show-depends -a virtio_pci virtio_blk virtio_net virtio_balloon virtio_rng \
  ata_piix sr_mod isofs button evdev | awk '$1 == "insmod" && !seen[$2]++ {print $2}' | while read -r module; do
  cp "$module" initrd/modules/ && basename "$module" >>initrd/modules/order
done
install "$here/init" initrd/init
(cd initrd && find . | cpio --quiet -o -H newc) >initrd.img

if [[ $kind == tiny ]]; then
  size=64M
  mkdir -p root/{bin,sbin,etc/acpi/PWRF,dev,proc,sys,run,tmp,mnt,var/lib,var/log,root}
  cp packages/bin/busybox root/bin/
  for applet in $(root/bin/busybox --list | grep -vx busybox); do ln -s busybox "root/bin/$applet"; done
  ln -s ../bin/busybox root/sbin/init
  # Busybox makes only ext2, and a test of lost writes should have a journal.
  cp /sbin/mkfs.ext4 root/bin/ && cp /etc/mke2fs.conf root/etc/
  ldd /sbin/mkfs.ext4 | grep -o '/lib[^ ]*' | sort -u | xargs cp -L --parents -t root
  install "$here/rc" root/etc/rc
  printf '%s\n' '::sysinit:/etc/rc' '::shutdown:/bin/killall httpd' '::shutdown:/bin/umount -a -r' >root/etc/inittab
  printf '#!/bin/sh\npoweroff\n' | install /dev/stdin root/etc/acpi/PWRF/00000080
  echo 'root:x:0:0::/root:/bin/sh' >root/etc/passwd
else
  size=900M
  release=$(. /etc/os-release && echo "$VERSION_CODENAME")
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $release" | sed -n 1p)
  # cloud-init sets no default route without net-tools. mmdebstrap's own mounts end with the new namespace.
  unshare --mount mmdebstrap --quiet --variant=minbase --dpkgopt=force-unsafe-io \
    --include=systemd-sysv,udev,dbus,cloud-init,ifupdown,iproute2,net-tools,openssh-server,python3,sudo,e2fsprogs \
    "$release" root "deb ${mirror:?apt knows no mirror of Debian} $release main"
  rm -f root/etc/apt/sources.list root/etc/apt/sources.list.d/* root/etc/resolv.conf root/etc/ssh/ssh_host_*
  # Only the config drive: nothing may look for a metadata service.
  printf '%s\n' 'datasource_list: [ConfigDrive, None]' 'ssh_genkeytypes: [ed25519]' 'locale: false' \
    'apt: {preserve_sources_list: true}' >root/etc/cloud/cloud.cfg.d/90-sandbox.cfg
  echo '/dev/vda2 / ext4 defaults 0 0' >root/etc/fstab
fi

printf '%s\n' 'DEFAULT linux' 'LABEL linux' 'KERNEL vmlinuz' 'INITRD initrd.img' \
  'APPEND console=ttyS0 quiet mitigations=off no_timer_check cryptomgr.notests net.ifnames=0' >syslinux.cfg
mformat -C -i boot.img -T 49152 -h 16 -s 32 -H 2048 ::
mcopy -i boot.img "packages/boot/vmlinuz-$version" ::vmlinuz
mcopy -i boot.img initrd.img syslinux.cfg ::
syslinux --install boot.img
mke2fs -q -t ext4 -d root root.img "$size" >/dev/null
truncate -s 1M disk.img && cat boot.img root.img >>disk.img
printf '2048,49152,6,*\n51200,,83\n' | sfdisk -q -W never disk.img >/dev/null 2>&1
dd if=/usr/lib/syslinux/mbr/mbr.bin of=disk.img conv=notrunc status=none
qemu-img convert -O qcow2 disk.img disk.qcow2
mv disk.qcow2 "$out"
