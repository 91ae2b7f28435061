---
# For a role's `rescue`. A task says which code its failure has in its variable __code.
- name: Put the failure into the role's result
  ansible.builtin.set_fact:
    "{{ lifecycle_result_name }}": >-  # noqa: var-naming[no-jinja]
      {{ lookup('flotilla.openstack.lifecycle', 'failure',
                result={} if ansible_failed_task.action == 'flotilla.openstack.once'
                       else lookup('ansible.builtin.vars', lifecycle_result_name, default={}),
                failed=ansible_failed_result, action=ansible_failed_task.action,
                code=ansible_failed_task.vars['__code'] | default(lifecycle_code)) }}

- name: Fail
  ansible.builtin.fail:
    msg: "{{ lookup('ansible.builtin.vars', lifecycle_result_name).msg }}"
