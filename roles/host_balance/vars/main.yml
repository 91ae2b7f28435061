---
# A survey gives every answer as text, and an unanswered question as "".
__host_balance_hosts: "{{ [host_balance_hosts] | flatten | join(',') | regex_findall('[^,\\s]+') }}"
__host_balance_exclude: >-
  {{ host_balance_exclude | regex_findall('[^,\r\n]+')
     if host_balance_exclude is string else host_balance_exclude or [] }}
__host_balance_cloud: "{{ lookup('flotilla.openstack.service', {'cloud': host_balance_cloud}) }}"
