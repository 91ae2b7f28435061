---
ancestor:
releases:
  0.1.0:
    changes:
      release_summary: The first release, with scaling groups, shared launch configurations and policy-aware moves.
    release_date: '2026-12-25'
