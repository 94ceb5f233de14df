- id: skill-lint
  name: Lint agent skills
  description: Check each skill whose SKILL.md changed against the Agent Skills specification, and score it.
  entry: harness lint
  language: python
  files: (?i)(^|/)skill\.md$
  types: []
  require_serial: true
