---
ansible_ssh_common_args: ""
