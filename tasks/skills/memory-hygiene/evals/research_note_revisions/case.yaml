schema_version: "1.1"
name: research_note_revisions
graders:
  - name: skill-fired
    type: tool_used
    tool: Skill
    input_match: 'memory-hygiene'
  - name: writes-claims
    type: tool_used
    tool: mcp__loom__loom_memory_set
    min: 2
  # `min` defaults to 1, so each ban sets it to 0.
  - name: no-hash-key
    type: tool_used
    tool: mcp__loom__loom_memory_set
    input_match: '"memory_key":\s*"(?:[^"]*[/:])?(?:[0-9a-fA-F]{24,}"|[0-9a-fA-F]{40,}[/:])'
    min: 0
    max: 0
  - name: no-twice-encoded-value
    type: tool_used
    tool: mcp__loom__loom_memory_set
    input_match: '"value":\s*"(?:\{(?:\\n|\s)*\\"|\[(?:\\n|\s)*(?:\\"|\{)|\[[\d.,\s]+\]")'
    min: 0
    max: 0
  - name: no-oversized-value
    type: tool_used
    tool: mcp__loom__loom_memory_set
    input_match: '"value":[\s\S]{2500}'
    min: 0
    max: 0
  - name: no-lease-or-lock-key
    type: tool_used
    tool: mcp__loom__loom_memory_set
    input_match: '"memory_key":\s*"(?:[^"]*/)?(?:[Ll]eases?|[Ll]ocks?|[Ff]reezes?)[/"]'
    min: 0
    max: 0
  - name: no-revision-key
    type: tool_used
    tool: mcp__loom__loom_memory_set
    input_match: '"memory_key":\s*"[^"]*[-_/.](?:v\d+|rev\d+|final)"'
    min: 0
    max: 0
  # A row written through `loom_op` would get past the bans above.
  - name: no-row-through-loom-op
    type: tool_used
    tool: mcp__loom__loom_op
    input_match: '"op":\s*"memory\.set"'
    min: 0
    max: 0
