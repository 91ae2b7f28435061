---
- name: Note what was done
  ansible.builtin.set_fact:
    __lifecycle_run: "{{ __lifecycle_next }}"
    "{{ __lifecycle_now.state.result_name }}": "{{ __lifecycle_next.result }}"  # noqa: var-naming[no-jinja]
  vars:
    __lifecycle_next: >-
      {{ lookup('flotilla.openstack.lifecycle', 'next',
                run=__lifecycle_now, call=__lifecycle_call, **__lifecycle_batch) }}
  delegate_to: "{{ __lifecycle_home }}"
  delegate_facts: true
