---
- name: Ask the new member who it is
  ansible.builtin.uri:
    url: http://{{ scaled_service_member.address }}:8080/
    use_proxy: false
  register: answer
  changed_when: true  # so that the idempotence step fails if the hook runs again
  failed_when: answer.json.id != scaled_service_member.id
