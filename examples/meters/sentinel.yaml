# Judges readings as the producer wrote them, before any adapter can tidy them, and a month at a time.
tables:
  readings:
    time: period
    window: 1mo
    by: [region]
    segments: { expect: [central, north, east, west, south] } # a missing region
    completeness: { rows: 200, tolerance: 1% } # late rows: one reading for each subscriber on our own books
    key: [subscriber, period] # duplicates
    nulls: { subscriber: 0%, index: 0%, unit: 0% } # a renamed field
    assert: ['TYPE("index", integer)'] # numbers turned to text
    aggregates: [{ mean: index }] # a changed unit under the same label
