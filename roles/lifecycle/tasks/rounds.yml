---
# Ansible has no while loop. Including this file once a round would overflow its stack in a long rollout,
# so it loops over the rounds that are known to remain, and includes itself only if those were not enough.
- name: Run the rounds that remain
  ansible.builtin.include_tasks: round.yml
  loop: "{{ range(__lifecycle_rounds | int) | list }}"
  loop_control:
    loop_var: __lifecycle_round

- name: Go on
  ansible.builtin.include_tasks: rounds.yml
  when: __lifecycle_rounds | int > 0
