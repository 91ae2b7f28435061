---
- name: Finish
  ansible.builtin.import_role:
    name: flotilla.openstack.lifecycle
    tasks_from: finish.yml

- name: Delete the launch configuration
  ansible.builtin.include_tasks: withdraw.yml
  when: scaled_service_state == 'absent' and __scaled_service_recipe | length > 0
