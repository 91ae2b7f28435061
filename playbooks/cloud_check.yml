---
- name: Tell what works on this cloud
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check and report
      ansible.builtin.import_role:
        name: flotilla.openstack.cloud_check

    - name: Publish the result
      ansible.builtin.set_stats:
        data:
          cloud_check:
            features: "{{ cloud_check_result.features }}"
            probe: "{{ cloud_check_result.probe }}"
        aggregate: false
