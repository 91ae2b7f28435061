---
# A relative path starts beside the playbook or, if nothing is there, at the working directory.
__lifecycle_hooks: >-
  {{ {'added': lifecycle_on_added and (__lifecycle_added_nearby if __lifecycle_added_nearby is file
                                       else lifecycle_on_added | realpath),
      'removing': lifecycle_before_removal and (__lifecycle_removal_nearby if __lifecycle_removal_nearby is file
                                                else lifecycle_before_removal | realpath)}
     | flotilla.openstack.given }}
__lifecycle_added_nearby: "{{ [playbook_dir, lifecycle_on_added] | path_join }}"
__lifecycle_removal_nearby: "{{ [playbook_dir, lifecycle_before_removal] | path_join }}"

__lifecycle_options: >-
  {{ lifecycle_options | combine(lifecycle_later_options if __lifecycle_calls | int else {})
     | flotilla.openstack.given }}

# The hook for added members makes the module return after each batch anyway.
__lifecycle_terms:
  hold_added: "{{ 'added' in __lifecycle_hooks }}"
  hold_removals: "{{ 'removing' in __lifecycle_hooks }}"
  configured: "{{ __lifecycle_finished.added }}"
  released: "{{ __lifecycle_finished.removing }}"
  one_batch: "{{ 'added' not in __lifecycle_hooks }}"

__lifecycle_pending: "{{ __lifecycle_call.pending | default({'added': [], 'removing': [], 'batches': 0}) }}"
__lifecycle_hooks_due: >-
  {{ [] if __lifecycle_failures
     else __lifecycle_pending.removing | product(['removing']) | list
          + __lifecycle_pending.added | product(['added']) | list }}

# The members that came up get their hook even if another failed. The next call then fails in the same way.
__lifecycle_fatal: >-
  {{ __lifecycle_call.failed | default(false)
     and (__lifecycle_failures | length > 0 or __lifecycle_pending.added | length == 0) }}

# What a later call says of the adjustment is about the empty one that it was given, so the first word stands.
__lifecycle_total: >-
  {{ __lifecycle_call | dict2items | selectattr('key', 'in', ['applied', 'reason', 'cooldown_remaining']) | items2dict
     | combine(lifecycle_result, {
         'changed': lifecycle_result.changed or __lifecycle_call.changed | default(false),
         'scaling_group': __lifecycle_call.scaling_group | default(none),
         'retained': __lifecycle_call.retained | default([]),
         'added': (lifecycle_result.added + __lifecycle_call.added | default([])) | unique | list,
         'removed': lifecycle_result.removed + __lifecycle_call.removed | default([]),
         'replaced': (lifecycle_result.replaced + __lifecycle_call.replaced | default([])) | unique | list,
         'plan': lifecycle_result.plan + __lifecycle_call.plan | default([])}) }}

__lifecycle_progress: >-
  {{ {'added': __lifecycle_call.added, 'removed': __lifecycle_call.removed, 'replaced': __lifecycle_call.replaced,
      'batches to come': __lifecycle_pending.batches} | dict2items | selectattr('value') | items2dict
     or __lifecycle_call.plan | map(attribute='reason') | unique | list }}
