---
# The quickest way with openstack.cloud: one listing, then every missing or surplus server at once.
# It trusts any server that has the right name, so a run that changes nothing verifies nothing.
- name: Reach a size with openstack.cloud and async
  hosts: localhost
  gather_facts: false
  vars:
    wanted: "{{ range(1, size | int + 1) | map('string') | map('regex_replace', '^', 'web-') | list }}"
    present: "{{ found.servers | map(attribute='name') | list }}"
  tasks:
    - name: List the servers
      openstack.cloud.server_info:
        name: web-*
      register: found

    - name: Create the missing ones
      openstack.cloud.server:
        name: "{{ item }}"
        image: cirros
        flavor: m1.tiny
        network: private
        auto_ip: true
        reuse_ips: false
        timeout: 600
      loop: "{{ wanted | difference(present) }}"
      async: 600
      poll: 0
      register: creating

    - name: Delete the surplus
      openstack.cloud.server:
        name: "{{ item }}"
        state: absent
        delete_ips: true
      loop: "{{ present | difference(wanted) }}"
      async: 600
      poll: 0
      register: deleting

    - name: Wait for them
      ansible.builtin.async_status:
        jid: "{{ item.ansible_job_id }}"
      loop: "{{ creating.results + deleting.results }}"
      register: job
      until: job is finished
      retries: 600
      delay: 1
