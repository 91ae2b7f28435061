---
- name: Take members out of service, or put them back
  vars:
    lifecycle_module: scaling_group_member
    lifecycle_options:
      group: "{{ standby_group }}"
      members: "{{ standby_members.replace(',', ' ').split() if standby_members is string else standby_members }}"
      standby: "{{ true if standby_enabled in ['', none] else standby_enabled }}"
      cloud: "{{ standby_cloud }}"
      timeout: "{{ standby_timeout }}"
    lifecycle_on_added: "{{ standby_on_added }}"
    lifecycle_before_removal: "{{ standby_before_removal }}"
    lifecycle_skip_hooks: "{{ standby_skip_hooks }}"
    lifecycle_inventory_group: "{{ standby_inventory_group }}"
    lifecycle_result_name: standby_result
  block:
    - name: Take members out of service, or put them back
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        rolespec_validate: false
