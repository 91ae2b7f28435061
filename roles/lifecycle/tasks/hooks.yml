---
- name: Run the hook files one by one
  ansible.builtin.include_tasks: hook.yml
  loop: "{{ lookup('flotilla.openstack.lifecycle', 'due') }}"
  loop_control:
    loop_var: __lifecycle_hook
    label: "{{ __lifecycle_hook.member.name }} {{ __lifecycle_hook.kind }}"
