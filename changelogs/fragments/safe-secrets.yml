---
security_fixes:
  - launch_config, scaling_group - ``userdata`` is stored encrypted, and no digest in a record, a mark or a result
    confirms a guess at it. Until now every reader of the project could read it, in old versions too. **Rotate every
    secret that was in userdata.** The first task on a group or a launch configuration encrypts what is stored, and
    reports a change. No member becomes outdated.
breaking_changes:
  - launch_config, scaling_group - the key for ``userdata`` is the data of a private image, which takes 1 of the image
    quota. Where uploads or downloads are forbidden, set ``FLOTILLA_KEY`` to the output of ``openssl rand -base64 32``
    for every run. Access rules need PUT on ``/v2/images**``.
  - launch_config, scaling_group and their info modules - ``userdata_sha256`` is a keyed hash. To learn whether userdata
    differs from the stored one, run the task in check mode.
minor_changes:
  - cloud_check - tells whether ``userdata`` can be stored encrypted, and whether a reader can get at it all the same.
