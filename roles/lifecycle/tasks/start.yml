---
- name: Start the result
  ansible.builtin.set_fact:
    lifecycle_result: {changed: false, added: [], removed: [], replaced: [], plan: []}
    __lifecycle_calls: 0
    __lifecycle_rounds: 1
    __lifecycle_finished: {added: [], removing: []}
    __lifecycle_failures: []

- name: Check that the hooks exist
  ansible.builtin.fail:
    msg: "There is no hook file {{ item }}. Nothing was changed."
  loop: "{{ __lifecycle_hooks.values() | reject('file') | list }}"
