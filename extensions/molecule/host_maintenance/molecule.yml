---
# Needs admin credentials, and a member of the project's server group web on compute6.
# tests/integration/moves/test_roles.py sets that scene on the sandbox.
prerun: false
dependency:
  enabled: false
scenario:
  test_sequence:
    - converge
    - verify
