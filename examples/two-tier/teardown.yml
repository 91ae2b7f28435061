---
- name: Remove the web tier
  ansible.builtin.import_playbook: flotilla.openstack.teardown
  vars: {tier: web}

- name: Remove the app tier
  ansible.builtin.import_playbook: flotilla.openstack.teardown
  vars: {tier: app}

- name: Remove the bastion
  ansible.builtin.import_playbook: flotilla.openstack.teardown
  vars: {tier: bastion}
