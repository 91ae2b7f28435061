---
- name: Scale one tier
  ansible.builtin.import_playbook: flotilla.openstack.scale
  vars:
    scale_group: "{{ tier }}"
    scale_adjustment: "{{ by }}"

- name: Tell the web tier
  ansible.builtin.import_playbook: backends.yml
