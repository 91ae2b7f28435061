---
- name: Read what the last command of cloud-init has written to the data volume
  ansible.builtin.slurp:
    src: /srv/www/prepared
  register: app_prepared

- name: Publish it
  ansible.builtin.copy:
    content: "{{ app_prepared.content | b64decode }}"
    dest: /srv/www/index.html
    mode: "0644"
  become: true

- name: Serve it
  ansible.builtin.command: systemd-run python3 -m http.server --directory /srv/www 8080
  become: true
  changed_when: true
