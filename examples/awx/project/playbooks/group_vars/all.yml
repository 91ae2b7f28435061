---
# AWX turns this off for every job.
ansible_host_key_checking: true
