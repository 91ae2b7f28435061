---
- name: Run one member's hook
  vars:
    scaled_service_member: "{{ __lifecycle_item[0] }}"
  block:
    - name: Make the member reachable by its name
      ansible.builtin.add_host:
        name: "{{ scaled_service_member.name }}"
        ansible_host: "{{ scaled_service_member.address }}"
        flotilla_member: "{{ scaled_service_member }}"
      changed_when: false

    - name: Run the hook for {{ scaled_service_member.name }}
      ansible.builtin.include_tasks: "{{ __lifecycle_hooks[__lifecycle_item[1]] }}"

    - name: Note that the hook finished
      ansible.builtin.set_fact:
        __lifecycle_finished: >-
          {{ __lifecycle_finished
             | combine({__lifecycle_item[1]: [scaled_service_member.handle]}, list_merge='append') }}
  rescue:
    - name: Note that the hook failed
      ansible.builtin.set_fact:
        __lifecycle_failures: >-
          {{ __lifecycle_failures + ['The hook ' ~ __lifecycle_hooks[__lifecycle_item[1]] | basename ~ ' failed for '
             ~ scaled_service_member.name ~ '.'] }}
