---
- name: Deploy a scaled service
  hosts: localhost
  gather_facts: false
  vars:
    __lifecycle_in_playbook: true
  tasks:
    - name: Begin, and publish the result so far however that ends
      block:
        - name: Deploy a scaled service
          ansible.builtin.import_role:
            name: flotilla.openstack.scaled_service
            rolespec_validate: false  # the role does that, and so its result tells of a mistake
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
          ansible.builtin.import_role:
            name: flotilla.openstack.scaled_service
            tasks_from: finish.yml
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              scaled_service: "{{ scaled_service_result }}"
            aggregate: false
          when: scaled_service_result is defined
