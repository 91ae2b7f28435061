---
- name: Notify the handlers that an earlier run has left undone
  ansible.builtin.debug:
    msg: "{{ __lifecycle_owed[inventory_hostname] }}"
  changed_when: true
  notify: "{{ __lifecycle_owed[inventory_hostname] }}"
  when: __lifecycle_owed[inventory_hostname] | length > 0
