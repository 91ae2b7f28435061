---
- name: Finish
  ansible.builtin.import_role:
    name: flotilla.openstack.lifecycle
    tasks_from: finish.yml

- name: Show the outcome
  ansible.builtin.debug:
    msg: "{{ scale_result.reason }}"
