# recording.jsonl, beside this file, is SCRIPTED: no model wrote its replies, its scores or its token counts.
# It shows what a report looks like, and says nothing of how well this skill works. Use --record for a real one.
skill: release-notes
test_cases:
  - id: minor-release
    prompt: Write release notes for the commits in fixtures/minor.txt
    files: [fixtures/minor.txt]
    assertions:
      - {type: contains, value: "## Fixed"}
      - {type: not_regex, value: '\b[0-9a-f]{7}\b'}
      - Each entry says what changed for a user

  - id: breaking-change
    prompt: Write release notes for the commits in fixtures/major.txt
    files: [fixtures/major.txt]
    assertions:
      - {type: contains, value: "## Breaking"}
      - {type: not_contains, value: linter}
      - The breaking change says what the user has to do
    quality_threshold: {correctness: 0.75}

  - id: empty-log
    prompt: Write release notes for this log, which has no commits in it
    assertions:
      - {type: handles_gracefully, value: true}

  - id: asks-what-is-new
    prompt: What should the changelog say for 2.1? It adds a dark theme.
    should_trigger: true

  - id: asks-about-git
    prompt: How do I undo my last commit?
    should_trigger: false
