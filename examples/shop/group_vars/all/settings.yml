---
image: ubuntu-24.04
flavor: m1.small
key_name: ops
ansible_user: ubuntu
ansible_port: 22
admin_cidr: 192.0.2.0/24   # who may log in to the bastion

public_network: public
cidr: 10.20.0.0/24
dhcp: true
shop_port: 80

longest_request: 30s
longest_start: 2m
