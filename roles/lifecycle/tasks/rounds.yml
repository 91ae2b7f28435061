---
# Ansible has no while loop. Including this file once a round would overflow its stack in a long rollout,
# so it loops over the rounds that are likely to come, and includes itself only if those were not enough.
- name: Attend to the members that wait
  ansible.builtin.include_tasks: round.yml
  loop: "{{ lookup('flotilla.openstack.lifecycle', 'rounds') }}"
  loop_control:
    loop_var: __lifecycle_round

- name: Attend to the members that wait now
  ansible.builtin.include_tasks: rounds.yml
  when: not __lifecycle_step.over
