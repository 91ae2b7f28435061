---
- name: Update the inventory
  ansible.builtin.import_tasks: inventory.yml

- name: Report
  ansible.builtin.debug:
    msg: "{{ __lifecycle_now.result.msg | default(__lifecycle_now.result.summary or 'Nothing to change.') }}"
  failed_when: __lifecycle_now.result.msg is defined
