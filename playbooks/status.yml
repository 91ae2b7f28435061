---
- name: Show the scaling groups
  hosts: "{{ lookup('flotilla.openstack.lifecycle', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Run the role, and publish its result however it ends
      block:
        - name: Read and report
          ansible.builtin.import_role:
            name: flotilla.openstack.status
            rolespec_validate: false  # the role does that, and so its result tells of a mistake
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              status: "{{ status_result }}"
            aggregate: false
          when: status_result is defined
