---
# In a play of several hosts, one has acted for all. lifecycle_turn is what flotilla.openstack.once has returned.
- name: Keep the result for the other hosts
  ansible.builtin.set_fact:
    "{{ lifecycle_turn.key }}": >-  # noqa: var-naming[no-jinja]
      {{ lookup('ansible.builtin.vars', lifecycle_result_name, default={}) }}
  when: lifecycle_turn.acts

- name: Take the result of the host that has acted
  ansible.builtin.set_fact:
    "{{ lifecycle_turn.key }}": "{{ __lifecycle_theirs }}"  # noqa: var-naming[no-jinja]
    "{{ lifecycle_result_name }}": "{{ __lifecycle_theirs }}"  # noqa: var-naming[no-jinja]
  when: not lifecycle_turn.acts

- name: Fail as that host has
  ansible.builtin.fail:
    msg: "{{ __lifecycle_theirs.msg }}"
  when: not lifecycle_turn.acts and __lifecycle_theirs.msg is defined
