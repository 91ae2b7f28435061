---
# The description and the roles are in the project, so a workflow's approval holds for one revision of it.
- name: Apply only the revision that was planned
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Refuse any other
      ansible.builtin.assert:
        that: planned_revision == awx_project_revision
        fail_msg: >-
          The plan was for revision {{ planned_revision }} of the project, which is now at {{ awx_project_revision }}.
          Nothing was changed. Launch the workflow again.
        quiet: true
      when: planned_revision is defined

    - name: Tell the next job which one this plan is for
      ansible.builtin.set_stats:
        data:
          planned_revision: "{{ awx_project_revision }}"
        aggregate: false
      when: ansible_check_mode and awx_project_revision is defined
