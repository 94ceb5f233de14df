chain:
  name: blog-post
  description: Draft a post, review it, and draw a cover if that works out.
  steps:
    - {skill: blog-draft, output_type: markdown, provides: [draft]}
    - {skill: text-review, input_from: [draft], output_type: markdown, provides: [post]}
    - {skill: cover-image, input_from: [post], output_type: image_url, optional: true, provides: [cover]}

tests:
  - id: TC-1
    name: facts survive the review
    input: Write a short blog post on how we cut our build time from 14 minutes to 3 by caching dependencies.
    steps:
      blog-draft:
        assertions:
          - {type: regex, value: "(?m)^# "}
    final:
      - {type: contains, value: "14"}
      - {type: regex, value: "(?i)cach"}
  - id: TC-2
    name: Korean in, Korean out
    input: 의존성 캐시로 빌드 시간을 14분에서 3분으로 줄인 이야기를 짧은 블로그 글로 써 주세요.
    final:
      - {type: contains, value: "14"}
