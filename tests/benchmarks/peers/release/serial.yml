---
# The quickest way with openstack.cloud: the inventory is a file, and no task waits for Octavia to apply its write.
# lb_member cannot disable a member, so it drains by weight. A write is repeated while the other's locks the pool.
- name: Release by hand, two members at a time
  hosts: web
  serial: 2
  max_fail_percentage: 0
  pre_tasks:
    - name: Take the member out of the pool
      openstack.cloud.lb_member:
        pool: "{{ pool }}"
        name: "{{ inventory_hostname }}"
        address: "{{ ansible_host }}"
        protocol_port: "{{ app_port }}"
        weight: 0
        wait: false
      delegate_to: localhost
      register: written
      until: written is success
      retries: 30
      delay: 0

    - name: Let its requests end
      ansible.builtin.pause:
        seconds: "{{ drain_seconds }}"
  roles: [app]
  post_tasks:
    - name: Check the member
      ansible.builtin.uri:
        url: http://{{ ansible_host }}:{{ app_port }}/
        use_proxy: false
      register: answer
      until: answer is success
      retries: 30
      delay: 1

    - name: Put it back
      openstack.cloud.lb_member:
        pool: "{{ pool }}"
        name: "{{ inventory_hostname }}"
        address: "{{ ansible_host }}"
        protocol_port: "{{ app_port }}"
        weight: 1
        wait: false
      delegate_to: localhost
      register: written
      until: written is success
      retries: 30
      delay: 0
