---
- name: Tear a scaled service down
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Refuse an extra variable that would turn the teardown into a deployment
      ansible.builtin.fail:
        msg: This playbook removes the service. Leave scaled_service_state out of its extra variables.
      vars:
        scaled_service_state: absent
      when: scaled_service_state != 'absent'

    - name: Run the role, and publish its result however it ends
      block:
        - name: Tear a scaled service down
          ansible.builtin.include_role:
            name: flotilla.openstack.scaled_service
          vars:
            scaled_service_state: absent
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              scaled_service: "{{ scaled_service_result }}"
            aggregate: false
          when: scaled_service_result is defined
