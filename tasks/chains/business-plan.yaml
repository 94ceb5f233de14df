chain:
  name: business-plan
  description: Write a plan, turn it into slides, and review them.
  steps:
    - {skill: business-plan, output_type: markdown, provides: [plan]}
    - {skill: slide-outline, input_from: [plan], output_type: markdown, provides: [slides], on_failure: retry}
    - {skill: text-review, input_from: [slides], output_type: markdown, provides: [deck]}

tests:
  - id: TC-1
    name: the ask reaches the deck
    input: Make a pitch for a bicycle repair van that visits offices. A service costs $45, and we ask for $60,000.
    steps:
      business-plan:
        assertions:
          - {type: contains, value: "## Risks"}
      slide-outline:
        assertions:
          - {type: regex, value: "(?m)^---$"}
    final:
      - {type: contains, value: "$60,000"}
      - {type: contains, value: "$45"}
