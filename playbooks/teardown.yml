---
- name: Tear a scaled service down
  hosts: localhost
  gather_facts: false
  vars:
    __lifecycle_in_playbook: true
  tasks:
    - name: Refuse an extra variable that would turn the teardown into a deployment
      ansible.builtin.fail:
        msg: This playbook removes the service. Leave scaled_service_state out of its extra variables.
      vars:
        scaled_service_state: absent
      when: scaled_service_state | trim | lower != 'absent'

    - name: Begin, and publish the result so far however that ends
      block:
        - name: Tear a scaled service down
          ansible.builtin.include_role:
            name: flotilla.openstack.scaled_service
            rolespec_validate: false  # the role does that, and so its result tells of a mistake
          vars:
            scaled_service_state: absent
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              scaled_service: "{{ scaled_service_result }}"
            aggregate: false
          when: scaled_service_result is defined

- name: Run the roles on the members
  ansible.builtin.import_playbook: members/roles.yml

- name: Finish
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Finish, and publish the result however that ends
      block:
        - name: Finish
          ansible.builtin.include_role:
            name: flotilla.openstack.scaled_service
            tasks_from: finish.yml
          vars:
            scaled_service_state: absent
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              scaled_service: "{{ scaled_service_result }}"
            aggregate: false
          when: scaled_service_result is defined
