---
- name: Restore the placement policy, if the group has one
  block:
    - name: Restore the placement policy
      ansible.builtin.include_tasks: placement.yml
      when: heal_result.scaling_group.server_group_id is not none
  rescue:
    - name: Fail with a result
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: failed.yml
      vars:
        lifecycle_result_name: heal_result
