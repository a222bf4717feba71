# yaml-language-server: $schema=../../schemas/contract.schema.json
name: shop
window: 1h
tables:
  customers: { static: true, key: [id] }
  orders:
    owner: checkout
    time: placed_at
    key: [id]
    volume: { expected: 60 }
    nulls: { address: 0% }
    references: [{ columns: [customer], to: customers }]
    gate: true
