---
# Runs on the sandbox, with any member's credentials.
prerun: false
dependency:
  enabled: false
scenario:
  test_sequence:
    - converge
    - idempotence
    - verify
    - cleanup
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory/members.flotilla.yml
