---
# The scaling playbooks import this between their two plays on localhost. Without roles it has no hosts.
- name: Run the roles on the members, batch by batch
  hosts: "{{ hostvars['localhost']['__lifecycle_run']['hosts'] | default('!all') }}"
  serial: "{{ hostvars['localhost']['__lifecycle_run']['serial'] | default(0) }}"
  gather_facts: false
  vars: &member
    __lifecycle_on_members: true
    scaled_service_member: "{{ flotilla_member }}"
    scaled_service_members: "{{ hostvars['localhost']['__lifecycle_run']['members'] }}"
  tasks: &rounds
    - name: Attend to the members
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        tasks_from: rounds.yml

# `serial` fixes its batches at the start, but a rollout brings a member forward if it turns unhealthy meanwhile.
- name: Run the roles on the members whose turn has changed
  hosts: "{{ hostvars['localhost']['__lifecycle_run']['hosts'] | default('!all') }}"
  gather_facts: false
  vars: *member
  tasks: *rounds
