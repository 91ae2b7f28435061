---
- name: Update the inventory
  ansible.builtin.import_tasks: hosts.yml

- name: Run the members' roles or hooks
  ansible.builtin.include_tasks: "{{ 'roles.yml' if __lifecycle_batch else 'hooks.yml' }}"
  when: not __lifecycle_batch or inventory_hostname in __lifecycle.due

- name: Tell the group which members are done
  ansible.builtin.include_tasks: "call_{{ __lifecycle_request.module }}.yml"
  vars:
    __lifecycle_options: "{{ __lifecycle_request.options }}"
  run_once: "{{ __lifecycle_batch | length > 0 }}"  # noqa: run-once[task]
