---
- name: Run the hook file on the controller
  ansible.builtin.include_tasks:
    file: "{{ __lifecycle_hooks[inventory_hostname].file }}"
    apply:
      delegate_to: localhost
      throttle: 1

- name: Run its handlers
  ansible.builtin.meta: flush_handlers
