# The server does not ask Temporal's makers for newer versions.
frontend.enableServerVersionCheck:
  - value: false
