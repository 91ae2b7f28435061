---
# Members are reached through the bastion. Its own ansible_ssh_args know its host key by the server's id.
ansible_ssh_common_args: >-
  -o ProxyCommand="ssh {{ hostvars['bastion-1'].ansible_ssh_args | default('') }} -p {{ ansible_port }}
  -W %h:%p {{ ansible_user }}@{{ hostvars['bastion-1'].ansible_host }}"
