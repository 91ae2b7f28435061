---
- name: Check the server groups' policies
  hosts: "{{ lookup('flotilla.openstack.lifecycle', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Run the role, and publish its result however it ends
      block:
        - name: Audit, repair and report
          ansible.builtin.include_role:
            name: flotilla.openstack.policy_compliance
            rolespec_validate: false  # the role does that, and so its result tells of a mistake
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              policy_compliance: "{{ policy_compliance_result }}"
            aggregate: false
          when: policy_compliance_result is defined
