providers:
  - {id: rack, base_url: "http://127.0.0.1:9/v1", on_prem: true}
  - {id: cloud, base_url: "http://127.0.0.1:9/v1"}
catalogue:
  - {id: small, kind: model, provider: rack, price: {input: 0.1, output: 0.4}, quality: 0.6}
  - {id: big, kind: model, provider: cloud, price: {input: 2, output: 8}, quality: 0.9}
rules:
  - {name: home, when: {pii: true}, require: {on_prem: true}}
