---
- name: Finish
  ansible.builtin.import_role:
    name: flotilla.openstack.lifecycle
    tasks_from: finish.yml

- name: Do the rest
  block:
    - name: Delete the launch configuration
      ansible.builtin.include_tasks: withdraw.yml
      when: __scaled_service_state == 'absent' and __scaled_service_recipe | length > 0
  rescue:
    - name: Fail with a result
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: failed.yml
      vars:
        lifecycle_result_name: scaled_service_result
