# Otherwise the server reports its version to Temporal's makers.
frontend.enableServerVersionCheck:
  - value: false
