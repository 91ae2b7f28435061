---
# Needs admin credentials, and a breach of the project's server group web.
# tests/integration/moves/test_roles.py sets that scene on the sandbox.
prerun: false
dependency:
  enabled: false
scenario:
  test_sequence:
    - converge
    - idempotence
    - verify
