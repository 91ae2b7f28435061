---
# The lookup flotilla.openstack.lifecycle makes every decision. These only hand it what it needs.
__lifecycle_settings:
  result_name: "{{ lifecycle_result_name }}"
  inventory_group: "{{ lifecycle_inventory_group or __lifecycle_service_group }}"
  heals: "{{ lifecycle_module == 'scaling_group_heal' }}"
  in_playbook: "{{ __lifecycle_in_playbook | default(false) }}"
  files:
    added: "{{ lifecycle_on_added }}"
    removing: "{{ lifecycle_before_removal }}"
  roles:
    added: "{{ scaled_service_roles | default('') }}"
    removing: "{{ scaled_service_removal_roles | default('') }}"
  require_hooks: "{{ scaled_service_require_hooks | default('') }}"
  skip_hooks: "{{ lifecycle_skip_hooks }}"
  connect_timeout: "{{ scaled_service_connect_timeout | default('') }}"
  cloud_init_timeout: "{{ scaled_service_cloud_init_timeout | default('') }}"
  remove_unreachable: "{{ scaled_service_remove_unreachable | default('') }}"

# The members' roles need the variables of the inventory group that the service has them in.
__lifecycle_group: "{{ lifecycle_options['name' if lifecycle_module == 'scaling_group' else 'group'] }}"
__lifecycle_service_group: >-
  {{ scaled_service_inventory_group
     if scaled_service_inventory_group | default('') != ''
        and scaled_service_name | default(__lifecycle_group) == __lifecycle_group else '' }}

# The run is a fact of the host that began it. In the members' plays, that is localhost.
__lifecycle_home: "{{ 'localhost' if __lifecycle_on_members is defined else inventory_hostname }}"
__lifecycle_batch: "{{ {'batch': ansible_play_batch} if __lifecycle_on_members is defined else {} }}"
__lifecycle_now: "{{ hostvars[__lifecycle_home]['__lifecycle_run'] }}"
__lifecycle_terms: "{{ lookup('flotilla.openstack.lifecycle', 'terms', run=__lifecycle_now, **__lifecycle_batch) }}"
__lifecycle_news: "{{ lookup('flotilla.openstack.lifecycle', 'news', run=__lifecycle_now, **__lifecycle_batch) }}"
__lifecycle_rounds: "{{ lookup('flotilla.openstack.lifecycle', 'rounds', run=__lifecycle_now, **__lifecycle_batch) }}"

# After a failure, a call only records the hooks that finished. An empty adjustment does that, and rolls nothing.
__lifecycle_asked: "{{ hostvars[__lifecycle_home]['__lifecycle_later'] }}"
__lifecycle_only_record:
  module: scaling_adjustment
  options: >-
    {{ {'group': __lifecycle_asked.options.name | default(__lifecycle_asked.options.group), 'adjustment': 0,
        'cloud': __lifecycle_asked.options.cloud | default(''),
        'timeout': __lifecycle_asked.options.timeout | default('')} | flotilla.openstack.given }}
__lifecycle_request: "{{ __lifecycle_only_record if __lifecycle_now.state.error else __lifecycle_asked }}"

__lifecycle_mine: "{{ __lifecycle_now.due[inventory_hostname] }}"

__lifecycle_theirs: "{{ hostvars[lifecycle_turn.host][lifecycle_turn.key] | default(__lifecycle_unfinished) }}"
__lifecycle_unfinished:
  code: conflict
  msg: >-
    {{ lifecycle_turn.host }} runs this role for all hosts, and has not finished it. With the strategy `free`, use the
    role in a play for localhost.
