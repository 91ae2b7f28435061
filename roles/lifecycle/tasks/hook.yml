---
# No `when` may stand on this block: the handlers of a role that the hook includes would inherit it.
# A hook may use another scaling role, which leaves its own __lifecycle_step.
- name: Run one member's hook
  vars:
    scaled_service_member: "{{ __lifecycle_hook.member }}"
    scaled_service_members: "{{ lookup('flotilla.openstack.lifecycle', 'members') }}"
  block:
    - name: Run the hook for {{ scaled_service_member.name }}
      ansible.builtin.include_tasks: "{{ __lifecycle_hook.file }}"

    - name: Run the handlers
      ansible.builtin.meta: flush_handlers

    - name: Record that the hook has finished
      ansible.builtin.set_fact:
        __lifecycle_receipts: "{{ __lifecycle_receipts | default([]) + [__lifecycle_hook.receipt] }}"
        __lifecycle_step: "{{ __lifecycle_hook.step }}"
  rescue:
    - name: Leave this member to the next run
      ansible.builtin.set_fact:
        __lifecycle_step: "{{ __lifecycle_hook.step }}"
