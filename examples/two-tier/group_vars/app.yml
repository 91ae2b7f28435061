---
# The bastion's own ansible_ssh_args say how its host key is known.
bastion_login: "{{ hostvars['bastion-1'].ansible_user }}@{{ hostvars['bastion-1'].ansible_host }}"
bastion_args: "{{ hostvars['bastion-1'].ansible_ssh_args | default('') }}"
ansible_ssh_common_args: -o ProxyCommand="ssh {{ bastion_args }} -W %h:%p {{ bastion_login }}"
app_workers: 4
