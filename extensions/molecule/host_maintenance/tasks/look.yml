---
- name: Look at the cloud during the maintenance
  flotilla.openstack.server_group_compliance_info:
    server_groups: web
  register: during

- name: Note the host
  ansible.builtin.set_fact:
    maintained: "{{ host_maintenance_host }}"
