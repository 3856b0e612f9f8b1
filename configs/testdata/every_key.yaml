# A valid configuration that sets every key. The tests of the schema change its values one at a time.
listen: 127.0.0.1:9000
data_dir: data
database: postgres://osr@db.invalid/osr
auth: optional
hosts: [osr.internal]
tls: {cert_file: cert.pem, key_file: key.pem}
dashboard: {public_rankings: true, notice: Staging}
timeouts: &timeouts {queue: 2s, connect: 2s, first_token: 2s, idle: 2s}
limits: {max_body_mib: 0.001, max_held_mib: 2000000000, max_requests: 9, drain: 2s}
responses: {history: memory, keep: 1h, max_mib: 9}
providers:
  - id: cloud
    type: openrouter
    base_url: https://cloud.invalid/v1
    api_key_env: CLOUD_KEY
    apis: [chat]
    stores_responses: true
    region: us
    limit_field: max_tokens
    timeouts: *timeouts
  - {id: rack, base_url: "http://rack.invalid/v1", api_key_file: rack.key, on_prem: true}
catalogue:
  - id: big
    kind: model
    description: Our best
    provider: cloud
    model: our-big
    apis: [chat]
    region: eu
    on_prem: false
    quality: 0.9
    safety: 0.9
    latency_ms: 900
    context_window: 9000
    max_output: 900
    capabilities: [tools]
    token_margin: 1.5
    max_concurrency: 9
    fallbacks: [small]
    price:
      <<: &rates {input: 2, cached_input: 1, cache_write: 3, output: 8}
      per_call: 0.01
      tiers: [{<<: *rates, above: 1000}]
  - {id: small, kind: model, provider: rack, price: {input: 0.1, output: 0.4}}
  - {id: vectors, kind: embedding, provider: rack, price: {input: 0}}
  - {id: weather, kind: tool, examples: ["Will it rain?"], input_schema: {type: object}}
  - id: web
    kind: search
    http:
      url: "https://search.invalid/?q={query}"
      body: '{"count": {top}}'
      headers: {Authorization: "Bearer {key}"}
      api_key_env: SEARCH_KEY
      timeout: 2s
      results: hits
      fields: &fields {path: link, title: name, text: snippet, date: day}
  - {id: news, kind: search, mcp: {server: remote, tool: news, arguments: '{"q": "{query}"}', results: hits, fields: *fields}}
corpora:
  - {id: docs, path: docs, description: The manual, region: eu, on_prem: true, model_folder: model}
  - {id: notes, path: notes, embedding: vectors}
mcp_servers:
  - {id: files, command: [serve-files], env: {MODE: quiet}, pass_env: [PATH], allow: ["read_*"]}
  - &peer
    id: remote
    url: https://tools.invalid/mcp
    headers: {X-Team: legal}
    api_key_env: PEER_KEY
    timeout: 2s
    region: us
    on_prem: true
    price: {per_call: 0.01}
    safety: 0.9
    latency_ms: 900
agents:
  - {<<: *peer, id: travel, description: Books trips, auto: true}
skills:
  - {id: ours, path: skills, region: eu}
routing:
  mode: observe
  weights: &weights {quality: 2, cost: 2, speed: 2, safety: 2}
  explore: 0.1
  retries: 1
  aliases: [{name: usual, to: big}]
rules:
  - name: strict
    when: {pii: true, injection: true, key: [team], kind: [model], header: {X-Team: [legal]}}
    require: {on_prem: true, region: [eu], provider: [rack], entry: [small], min_safety: 0.1, min_quality: 0.1, max_cost_usd: 2}
    otherwise: refuse
guard: &guard
  pii: mask
  injection: block
  media: personal
  types: [EMAIL]
  profile: coding
  allow_values: [10.0.0.0/8]
  allow_domains: [corp.invalid]
  patterns: [{type: STAFF, regexp: 'E\d{6}', terms: [Falcon]}]
  injection_threshold: 0.7
  second_opinion: {entry: small, classifier: true}
keys:
  - {name: team, mode: route, weights: *weights, guard: *guard}
toolbox: {chat: always, max_steps: 4, reader: small, offload_tokens: 900, keep: 1h, max_mib: 9}
ledger: {baseline: big, capture: true, retention_days: 90}
judge: {entry: big, sample: 0.1}
