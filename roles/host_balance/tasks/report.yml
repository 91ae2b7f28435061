---
- name: Note the result
  ansible.builtin.set_fact:
    host_balance_result:
      balanced: "{{ __host_balance.balanced }}"
      hosts: "{{ __host_balance.hosts }}"
      moves: "{{ __host_balance.moves }}"
      blocked: "{{ __host_balance.blocked }}"

- name: Show the loads
  ansible.builtin.debug:
    msg: "{{ __host_balance | flotilla.openstack.balance_table }}"

- name: Write the report
  ansible.builtin.copy:
    content: "{{ __host_balance | flotilla.openstack.balance_html(note=now(true, 'Balanced at %Y-%m-%d %H:%M UTC')) }}"
    dest: "{{ host_balance_report | expanduser | realpath }}"
    mode: "0640"
  delegate_to: localhost
  become: false
  diff: false
  changed_when: false  # the page is output, not state
  when: host_balance_report | default('', true) | length > 0
