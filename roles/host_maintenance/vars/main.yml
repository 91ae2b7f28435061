---
# A survey gives every answer as text, and an unanswered question as "".
__host_maintenance_hosts: "{{ [host_maintenance_hosts] | flatten | join(',') | regex_findall('[^,\\s]+') | unique }}"
__host_maintenance_state: "{{ host_maintenance_state | default('maintained', true) }}"
__host_maintenance_reason: "{{ host_maintenance_reason | default('Maintenance', true) }}"
__host_maintenance_batch_size: "{{ 1 if host_maintenance_batch_size in ['', none] else host_maintenance_batch_size }}"
__host_maintenance_tasks: >-
  {{ host_maintenance_tasks | realpath if host_maintenance_tasks else '' }}
# Whoever disabled these had a reason of their own, which outlasts this maintenance.
__host_maintenance_spared: >-
  {{ __host_maintenance_before.hosts | selectattr('name', 'in', __host_maintenance_batch)
     | selectattr('status', '==', 'disabled')
     | rejectattr('disabled_reason', 'in', [__host_maintenance_reason | trim, 'Drained by flotilla.openstack'])
     | map(attribute='name') | list }}
__host_maintenance_broken: >-
  {{ __host_maintenance_after.server_groups | rejectattr('compliant')
     | rejectattr('id', 'in',
                  __host_maintenance_before.server_groups | rejectattr('compliant') | map(attribute='id') | list)
     | map(attribute='name') | list }}
