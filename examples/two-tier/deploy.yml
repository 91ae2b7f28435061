---
- name: Deploy the bastion
  ansible.builtin.import_playbook: flotilla.openstack.deploy
  vars: {tier: bastion}

- name: Deploy the app tier
  ansible.builtin.import_playbook: flotilla.openstack.deploy
  vars: {tier: app}

- name: Deploy the web tier
  ansible.builtin.import_playbook: flotilla.openstack.deploy
  vars: {tier: web}

- name: Tell the web tier
  ansible.builtin.import_playbook: backends.yml
