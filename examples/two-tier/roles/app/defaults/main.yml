---
app_workers: 1
