chain:
  name: landing-page
  description: Write the copy, build the page, and review its text.
  steps:
    - skill: landing-copy
      provides: [copy]
      output_type: json
      output_schema:
        type: object
        required: [headline, benefits, action]
        properties:
          headline: {type: string}
          benefits: {type: array, minItems: 1, items: {type: string}}
          action: {type: string}
    - {skill: landing-page, input_from: [copy], output_type: html, provides: [page]}
    - {skill: text-review, input_from: [page], output_type: html, provides: [reviewed]}

tests:
  - id: TC-1
    name: a page with one headline
    input: Make a landing page for Tidepool, an app that tells surfers when the tide suits their beach. It is free.
    final:
      - {type: contains, value: Tidepool}
      - {type: regex, value: "<h1\\b", count: 1}
