---
__lifecycle_result: "{{ lookup('flotilla.openstack.lifecycle', 'result') }}"

__lifecycle_theirs: "{{ hostvars[lifecycle_turn.host][lifecycle_turn.key] | default(__lifecycle_unfinished) }}"
__lifecycle_unfinished:
  code: conflict
  msg: >-
    {{ lifecycle_turn.host }} runs this role for all hosts, and has not finished it. With the strategy `free`, use the
    role in a play for localhost.
