---
- name: Check the roles and hooks
  ansible.builtin.set_fact:
    __lifecycle_run: "{{ lookup('flotilla.openstack.lifecycle', 'start', settings=__lifecycle_settings) }}"
    __lifecycle_call: {skipped: true}
    "{{ lifecycle_result_name }}":  # noqa: var-naming[no-jinja]
      {changed: false, added: [], removed: [], replaced: [], plan: [], summary: []}
