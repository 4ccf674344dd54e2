cluster: prod-eu
drift_age: 30m
sinks:
  - type: slack
    url: {env: SLACK_WEBHOOK_URL}
