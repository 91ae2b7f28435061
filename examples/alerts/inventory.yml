---
# The inventory for ansible-rulebook. Variables for the scale role, such as hooks by absolute path, go here too.
all:
  hosts:
    localhost:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
