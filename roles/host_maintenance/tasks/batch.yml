---
- name: Start maintenance of {{ __host_maintenance_batch | join(', ') }}
  flotilla.openstack.maintain:
    step: start
    subject: "{{ __host_maintenance_batch }}"
  delegate_to: localhost
  become: false

- name: Keep the result so far
  ansible.builtin.import_tasks: keep.yml
  when: __host_maintenance_run.due | length > 0

- name: Move the servers one by one, with the hooks around each
  ansible.builtin.include_tasks: move.yml
  loop: "{{ __host_maintenance_run.due }}"
  loop_control:
    loop_var: __host_maintenance_movers
    label: "{{ __host_maintenance_movers | map(attribute='name') | join(', ') }}"

- name: Drain {{ __host_maintenance_run.taken | join(', ') }}
  flotilla.openstack.maintain:
    step: drain
  delegate_to: localhost
  become: false
  when: __host_maintenance_run.drains
  register: __host_maintenance_drain

- name: Show what the drain would do
  ansible.builtin.debug:
    msg: "{{ __host_maintenance_run.report }}"
  when: __host_maintenance_drain is changed and ansible_check_mode

- name: Keep the result so far
  ansible.builtin.import_tasks: keep.yml

- name: Run the maintenance tasks
  ansible.builtin.include_tasks: "{{ __host_maintenance_run.files.tasks }}"
  loop: "{{ __host_maintenance_run.to_maintain }}"
  loop_control:
    loop_var: host_maintenance_host

- name: Let the hosts take servers again
  ansible.builtin.include_tasks: enable.yml
  when: __host_maintenance_run.to_enable | length > 0

- name: Note the hosts that are done
  flotilla.openstack.maintain:
    step: finish
