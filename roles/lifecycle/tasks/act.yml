---
- name: Bring the group in line
  flotilla.openstack.converge:
    step: {role: "{{ lifecycle_role }}"}
  delegate_to: localhost
  become: false
  register: __lifecycle_step

- name: Run the hook files, and go on
  ansible.builtin.import_tasks: rounds.yml

- name: Have the inventory plugin look again
  ansible.builtin.include_tasks: refresh.yml
  when: "'flotilla' in groups and __lifecycle_result.changed and not ansible_check_mode"

- name: Add what the inventory lacks
  ansible.builtin.import_tasks: inventory.yml
