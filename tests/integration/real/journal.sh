#!/bin/sh
# SPDX-License-Identifier: GPL-3.0-or-later
# Userdata of the tiny guest. It acknowledges each line that it has added to a file on its root disk and to one on DISK.
cat >/etc/boot.d/journal <<'BOOT'
mkdir -p /data /var/journal
if [ -b "DISK" ]; then
  mount -t ext4 DISK /data || { mkfs.ext4 -q DISK && mount -t ext4 DISK /data; }
fi
echo >>/var/journal/boots && wc -l </var/journal/boots >/run/www/boots
mkdir -p /data/journal && sync
# From here on only a sync or a clean shutdown writes a line to its disk, so a cut of the power always shows.
sysctl -qw vm.dirty_writeback_centisecs=0
echo 0 >/run/counter

cat >/run/www/cgi-bin/do <<'CGI'
#!/bin/sh
answer() { printf 'Content-Type: text/plain\r\n\r\n'; echo "$@"; }
case $QUERY_STRING in
  write=*) echo "${QUERY_STRING#*=}" >>/var/journal/lines && echo "${QUERY_STRING#*=}" >>/data/journal/lines && answer written ;;
  read=root) answer "$(cat /var/journal/lines)" ;;
  read=data) answer "$(cat /data/journal/lines)" ;;
  delete) rm /data/journal/lines && sync && answer deleted ;;
  count) read -r counter </run/counter; echo $((counter + 1)) >/run/counter; answer $((counter + 1)) ;;
  release) answer RELEASE ;;
  memory) answer "$(awk '/MemTotal/ {print int($2 / 1024)}' /proc/meminfo)" ;;
  device) answer "$(readlink -f DISK)" ;;
  sync) sync && answer synced ;;
  ignore-shutdown) killall acpid && answer deaf ;;
  be-busy)
    head -c 1048576 /dev/urandom >/run/seed && touch /run/busy
    (while [ -e /run/busy ]; do cat $(yes /run/seed | head -40) 1<>/run/heap; done) </dev/null >/dev/null 2>&1 &
    answer busy ;;
  calm-down) rm /run/busy && answer calm ;;
esac 2>/dev/null
CGI
chmod +x /run/www/cgi-bin/do
BOOT
