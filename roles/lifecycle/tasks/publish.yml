---
# The last play of a scaling playbook.
- name: Finish, and publish the result however that ends
  block:
    - name: Finish
      ansible.builtin.import_tasks: finish.yml
  always:
    - name: Publish the result
      ansible.builtin.set_stats:
        data: "{{ lookup('flotilla.openstack.lifecycle', 'stats') }}"
        aggregate: false
