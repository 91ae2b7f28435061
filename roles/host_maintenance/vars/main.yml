---
# A survey gives every answer as text, and an unanswered question as "".
__host_maintenance_hosts: "{{ [host_maintenance_hosts] | flatten | join(',') | regex_findall('[^,\\s]+') | unique }}"
__host_maintenance_state: "{{ host_maintenance_state | default('maintained', true) | trim | lower }}"
__host_maintenance_on_timeout: "{{ host_maintenance_on_timeout | trim | lower }}"
__host_maintenance_reason: "{{ host_maintenance_reason | default('Maintenance', true) }}"
__host_maintenance_batch_size: "{{ 1 if host_maintenance_batch_size in ['', none] else host_maintenance_batch_size }}"
__host_maintenance_to_hosts: >-
  {{ [host_maintenance_to_hosts or []] | flatten | join(',') | regex_findall('[^,\s]+') }}
__host_maintenance_prefer_hosts: >-
  {{ [host_maintenance_prefer_hosts or []] | flatten | join(',') | regex_findall('[^,\s]+') }}
__host_maintenance_downtime_for: >-
  {{ host_maintenance_allow_downtime_for | regex_findall('[^,\r\n]+')
     if host_maintenance_allow_downtime_for is string else host_maintenance_allow_downtime_for or [] }}
__host_maintenance_exclude: >-
  {{ host_maintenance_exclude | regex_findall('[^,\r\n]+')
     if host_maintenance_exclude is string else host_maintenance_exclude or [] }}
__host_maintenance_yes: ["true", "yes", "on", "1"]
__host_maintenance_no: ["false", "no", "off", "0", "", "none"]
__host_maintenance_restore: "{{ host_maintenance_restore | string | trim | lower in __host_maintenance_yes }}"
__host_maintenance_files:
  tasks: "{{ host_maintenance_tasks | realpath if host_maintenance_tasks else '' }}"
  skip_if: "{{ host_maintenance_skip_if | realpath if host_maintenance_skip_if else '' }}"
  before_move: "{{ host_maintenance_before_move | realpath if host_maintenance_before_move else '' }}"
  after_move: "{{ host_maintenance_after_move | realpath if host_maintenance_after_move else '' }}"

__host_maintenance_hooked: >-
  {{ (__host_maintenance_files.before_move ~ __host_maintenance_files.after_move) != '' and not ansible_check_mode }}
__host_maintenance_forecasts: "{{ ansible_check_mode and __host_maintenance_state != 'drained' }}"
# With no reason of its own, `enabled` spares only a host that `drained` found disabled for something else.
__host_maintenance_has_reason: >-
  {{ __host_maintenance_state != 'enabled' or __host_maintenance_reason != 'Maintenance' }}
__host_maintenance_zones: >-
  {{ __host_maintenance_before.hosts | selectattr('name', 'in', __host_maintenance_batch | default([]))
     | map(attribute='availability_zone') | list }}
# A server that goes to a finished host need not move again.
__host_maintenance_finished_nearby: >-
  {{ __host_maintenance_before.hosts | selectattr('name', 'in', host_maintenance_result.done)
     | selectattr('availability_zone', 'in', __host_maintenance_zones) | map(attribute='name') | list }}
__host_maintenance_goes_on: >-
  {{ host_maintenance_on_blocked | trim | lower == 'skip'
     or host_maintenance_stop_blocked | string | trim | lower in __host_maintenance_yes }}
__host_maintenance_broken: >-
  {{ __host_maintenance_after.server_groups | rejectattr('compliant')
     | rejectattr('id', 'in',
                  __host_maintenance_before.server_groups | rejectattr('compliant') | map(attribute='id') | list)
     | map(attribute='name') | list }}
__host_maintenance_cloud: "{{ lookup('flotilla.openstack.service', {'cloud': host_maintenance_cloud}) }}"
