providers: [{id: openai}]
catalogue:
  - {id: big, kind: model, model: gpt-4o, qualty: 0.9}
routing:
  aliases: [{name: gpt-4, to: bgi}]
