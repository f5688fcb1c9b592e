self-hosted-runner:
  labels: [gee-home]
