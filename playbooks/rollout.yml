---
- name: Roll out a launch configuration
  hosts: localhost
  gather_facts: false
  vars:
    __lifecycle_in_playbook: true
  tasks:
    - name: Begin, and publish the result so far however that ends
      block:
        - name: Roll out a launch configuration
          ansible.builtin.import_role:
            name: flotilla.openstack.rollout
            rolespec_validate: false  # the role does that, and so its result tells of a mistake
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              rollout: "{{ rollout_result }}"
            aggregate: false
          when: rollout_result is defined

- name: Run the roles on the members
  ansible.builtin.import_playbook: members/roles.yml

- name: Finish
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Finish, and publish the result however that ends
      block:
        - name: Finish
          ansible.builtin.import_role:
            name: flotilla.openstack.rollout
            tasks_from: finish.yml
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              rollout: "{{ rollout_result }}"
            aggregate: false
          when: rollout_result is defined
