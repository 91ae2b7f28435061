---
- name: Update the inventory
  ansible.builtin.import_tasks: inventory.yml

- name: Report
  ansible.builtin.debug:
    msg: "{{ __lifecycle.result.msg | default(__lifecycle.result.summary) }}"
  failed_when: __lifecycle.result.msg is defined
