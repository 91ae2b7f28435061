---
- name: Plan the way back
  flotilla.openstack.maintain:
    step: plan_way_back
  delegate_to: localhost
  become: false

- name: Move the servers back one by one, with the hooks around each
  ansible.builtin.include_tasks: move.yml
  loop: "{{ __host_maintenance_run.due }}"
  loop_control:
    loop_var: __host_maintenance_movers
    label: "{{ __host_maintenance_movers | map(attribute='name') | join(', ') }}"

- name: Put every server back on its host
  flotilla.openstack.maintain:
    step: restore
  delegate_to: localhost
  become: false
