---
# Runs on the sandbox, with any member's credentials.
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
