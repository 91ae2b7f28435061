---
- name: Finish
  ansible.builtin.import_role:
    name: flotilla.openstack.lifecycle
    tasks_from: finish.yml

- name: Restore the placement policy
  ansible.builtin.include_tasks: placement.yml
  when: heal_result.scaling_group.server_group_id is not none
