# Each of these needs a capability that Connectory does not advertise, or never asks of a client.
server:
  # Logging
  - logging-set-level
  - tools-call-with-logging
  # Completion
  - completion-complete
  # Sampling
  - tools-call-sampling
  # Elicitation by form
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # Resources
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  # Prompts
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
