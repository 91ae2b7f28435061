---
- name: Tell what works on this cloud
  hosts: "{{ lookup('flotilla.openstack.lifecycle', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Run the role, and publish its result however it ends
      block:
        - name: Check and report
          ansible.builtin.import_role:
            name: flotilla.openstack.cloud_check
            rolespec_validate: false  # the role does that, and so its result tells of a mistake
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              cloud_check: >-
                {{ cloud_check_result | dict2items | selectattr('key', 'in', ['features', 'probe', 'msg', 'code'])
                   | items2dict }}
            aggregate: false
          when: cloud_check_result is defined
