---
- name: Start
  ansible.builtin.import_tasks: start.yml

- name: Converge the group
  ansible.builtin.include_tasks: rounds.yml

- name: Put the members into the inventory
  ansible.builtin.add_host:
    name: "{{ item.name }}"
    groups: "{{ lifecycle_inventory_group or lifecycle_result.scaling_group.name | replace('-', '_') }}"
    ansible_host: "{{ item.address }}"
    flotilla_member: "{{ item }}"
  loop: "{{ (lifecycle_result.scaling_group or {'members': []}).members }}"
  loop_control:
    label: "{{ item.name }} {{ item.address }} {{ item.availability_zone }}"
  changed_when: false

- name: Report the hooks that failed
  ansible.builtin.fail:
    msg: "{{ __lifecycle_failures | join(' ') }} A hook that failed runs again on the next run."
  when: __lifecycle_failures | length > 0
