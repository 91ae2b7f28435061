---
# The inventory for ansible-rulebook, which has to be given one. A project that has its own needs no other.
all:
  hosts:
    localhost:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
