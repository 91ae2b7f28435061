---
- name: Let the module do all that it can, then run the hooks that it waits for
  when: __lifecycle_rounds | int > 0
  block:
    - name: Call the module
      block:
        - name: Choose the module
          ansible.builtin.include_tasks: "call_{{ lifecycle_module }}.yml"
      always:
        - name: Add to the result
          ansible.builtin.set_fact:
            lifecycle_result: "{{ __lifecycle_total }}"
            __lifecycle_calls: "{{ __lifecycle_calls | int + 1 }}"
            __lifecycle_finished: {added: [], removing: []}
            __lifecycle_due: "{{ __lifecycle_hooks_due }}"

    - name: Show the progress
      ansible.builtin.debug:
        msg: "{{ __lifecycle_progress }}"
      when: __lifecycle_call.plan | length > 0

    - name: Run the hooks
      ansible.builtin.include_tasks: hook.yml
      loop: "{{ __lifecycle_due }}"
      loop_control:
        loop_var: __lifecycle_item
        label: "{{ __lifecycle_item[0].name }} {{ __lifecycle_item[1] }}"

    # After a failed hook there is one more call, if other hooks finished, to note that they did.
    - name: Count the rounds that remain
      ansible.builtin.set_fact:
        __lifecycle_rounds: >-
          {{ [__lifecycle_finished.values() | flatten | length > 0 and 1 or 0,
              0 if __lifecycle_failures or __lifecycle_call.msg is defined
              else __lifecycle_call.pending.batches] | max }}
