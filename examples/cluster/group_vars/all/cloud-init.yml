---
# Ansible fills in what all nodes share. The words between percent signs are filled in for each node.
peers: >-
  {% for it in addresses %}%group%-{{ loop.index }}=http://{{ it }}:2380{{ '' if loop.last else ',' }}{% endfor %}
cloud_init: |
  #cloud-config
  fs_setup:
    - {device: "%volume:data%", filesystem: ext4, overwrite: false}
  mounts:
    - ["%volume:data%", /var/lib/etcd]
  write_files:
    - path: /etc/default/etcd
      content: |
        ETCD_NAME=%name%
        ETCD_DATA_DIR=/var/lib/etcd/data
        ETCD_LISTEN_PEER_URLS=http://%fixed_ip%:2380
        ETCD_INITIAL_ADVERTISE_PEER_URLS=http://%fixed_ip%:2380
        ETCD_LISTEN_CLIENT_URLS=http://%fixed_ip%:{{ client_port }}
        ETCD_ADVERTISE_CLIENT_URLS=http://%fixed_ip%:{{ client_port }}
        ETCD_INITIAL_CLUSTER_TOKEN=%group%
        ETCD_INITIAL_CLUSTER={{ peers }}
  packages: [etcd-server]
  runcmd:
    - chown -R etcd /var/lib/etcd
    - systemctl restart --no-block etcd
