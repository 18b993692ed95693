AllCops:
  TargetRubyVersion: 2.7
  DisabledByDefault: true
  NewCops: disable
  SuggestExtensions: false
Lint:
  Enabled: true
# Enabling the department also enables these two, which RuboCop leaves off.
Lint/ConstantResolution:
  Enabled: false
Lint/NumberConversion:
  Enabled: false
Layout/LineLength:
  Enabled: true
  Max: 120
