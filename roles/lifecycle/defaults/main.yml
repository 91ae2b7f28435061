---
lifecycle_result_name: "{{ lifecycle_role }}_result"
lifecycle_code: invalid_input
