---
# Whoever may see a template or a job can read its variables. So these go into a credential, which nobody can read back.
awx_sensitive:
  userdata: "{{ awx_job_vars.scaled_service_launch_config.userdata | default('') }}"
  user_data: "{{ awx_job_vars.scaled_service_launch_config.user_data | default('') }}"
  prometheus: "{{ awx_job_vars.autoscale_prometheus | default('') }}"
  rollout_prometheus: "{{ awx_job_vars.rollout_prometheus | default('') }}"
  service_prometheus: "{{ awx_job_vars.scaled_service_prometheus | default('') }}"
  vars: "{{ awx_job_vars.scaled_service_vars | default('') }}"
# A template that is left for the job to evaluate, such as a lookup, has to stay among the variables.
awx_secrets: >-
  {{ awx_sensitive | dict2items | selectattr('value') | rejectattr('value', 'search', '[{][{]') | items2dict }}
awx_secret_lookup: "{{ '{{' }} (lookup('ansible.builtin.env', 'FLOTILLA_SECRETS') | from_json).NAME {{ '}}' }}"
awx_secret_places:
  userdata: {scaled_service_launch_config: {userdata: "{{ awx_secret_lookup | replace('NAME', 'userdata') }}"}}
  user_data: {scaled_service_launch_config: {user_data: "{{ awx_secret_lookup | replace('NAME', 'user_data') }}"}}
  prometheus: {autoscale_prometheus: "{{ awx_secret_lookup | replace('NAME', 'prometheus') }}"}
  rollout_prometheus: {rollout_prometheus: "{{ awx_secret_lookup | replace('NAME', 'rollout_prometheus') }}"}
  service_prometheus: {scaled_service_prometheus: "{{ awx_secret_lookup | replace('NAME', 'service_prometheus') }}"}
  vars: {scaled_service_vars: "{{ awx_secret_lookup | replace('NAME', 'vars') }}"}
awx_shown_vars: "{{ awx_job_vars | combine(awx_secrets | map('extract', awx_secret_places) | list, recursive=true) }}"
