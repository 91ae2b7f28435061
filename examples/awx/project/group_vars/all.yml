---
# Every job finds its group here, and so does a playbook that you run from this folder.
scaled_services:
  web:
    launch_config: {image: cirros, flavor: m1.tiny, network: private, key_name: ops}
    floating_ip: {network: public}
    initial_capacity: 1
    max_size: 4
    rolling_update: {max_unavailable: 1}
    roles: [motd]
    # `release` is the survey's answer, or `-e release=2.0`. Without it the group keeps the variables that it has.
    vars: "{{ {'motd_version': release} if release | default('') else '' }}"

# AWX turns this off for every job.
ansible_host_key_checking: true
