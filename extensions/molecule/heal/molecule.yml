---
# Runs on the sandbox, with the fault {"sick_image": "cirros-next"}. tests/integration/scaling/test_roles.py sets it.
prerun: false
dependency:
  enabled: false
scenario:
  test_sequence:
    - prepare
    - converge
    - idempotence
    - verify
    - cleanup
