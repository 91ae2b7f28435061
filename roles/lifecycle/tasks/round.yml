---
- name: Update the inventory
  ansible.builtin.import_tasks: hosts.yml

- name: Run the members' roles or hooks
  ansible.builtin.include_tasks: "{{ 'roles.yml' if __lifecycle_on_members is defined else 'hooks.yml' }}"
  when: __lifecycle_on_members is undefined or inventory_hostname in __lifecycle_now.due

- name: Call the module again
  run_once: "{{ __lifecycle_on_members is defined }}"  # noqa: run-once[task]
  block:
    - name: Tell the group which members are done
      ansible.builtin.include_tasks: "call_{{ __lifecycle_request.module }}.yml"
      vars:
        __lifecycle_options: "{{ __lifecycle_request.options }}"

    - name: Note
      ansible.builtin.import_tasks: note.yml
