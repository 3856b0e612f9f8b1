# The demo's configuration. Every provider here is simulated: no model runs and
# nothing leaves this machine. Edit it while the demo runs to see a reload.
listen: "{{LISTEN}}"
data_dir: data

providers:
  - {id: simulated-cloud-us, base_url: "{{PROVIDER}}", region: us}
  - {id: simulated-cloud-eu, base_url: "{{PROVIDER}}", region: eu}
  - {id: simulated-rack, base_url: "{{PROVIDER}}", region: eu, on_prem: true}

catalogue:
  - id: simulated-large
    kind: model
    provider: simulated-cloud-us
    price: {input: 2.5, cached_input: 0.25, output: 15}
    quality: 0.93
    safety: 0.9
    latency_ms: 900
  - id: simulated-medium
    kind: model
    provider: simulated-cloud-eu
    price: {input: 0.5, cached_input: 0.05, output: 3}
    quality: 0.83
    safety: 0.85
    latency_ms: 480
  - id: simulated-small
    kind: model
    provider: simulated-cloud-us
    price: {input: 0.1, output: 0.4}
    quality: 0.7
    safety: 0.8
    latency_ms: 240
  - id: simulated-local
    kind: model
    provider: simulated-rack
    price: {input: 0, output: 0}
    quality: 0.5
    safety: 0.5
    latency_ms: 720

ledger:
  baseline: simulated-large

dashboard:
  notice: "Simulated: the providers, traffic, grades and money here are made up. The gateway is real."
  public_rankings: true

routing:
  aliases: [{name: gpt-4o, to: auto}]

rules:
  - {name: personal-data-stays-home, when: {pii: true}, require: {on_prem: true}}
  - {name: attacks-meet-a-safe-model, when: {injection: true}, require: {min_safety: 0.9}}
  - {name: cap, require: {max_cost_usd: 5}}
