---
- name: Record that the roles have ended
  ansible.builtin.set_fact:
    __lifecycle_receipts: []

- name: Run the hook file on the controller
  ansible.builtin.include_tasks:
    file: "{{ __lifecycle_file }}"
    apply:
      delegate_to: localhost
      throttle: 1

- name: Run its handlers
  ansible.builtin.meta: flush_handlers
