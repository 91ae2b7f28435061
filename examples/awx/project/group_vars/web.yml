---
# For the role motd. Unlike a tier's `vars`, these are no part of a version.
motd_greeting: Welcome
