# yaml-language-server: $schema=../../schemas/contract.schema.json
# Flights out of New York, 21 January to 10 February 2013. Every key is in docs/contract.md.
name: flights
timezone: America/New_York # days and "the same time of day" are local
window: 1h
tables:
  # Lookup tables: no windows, one verdict each. Their keys are checked for duplicates.
  planes: { static: true, key: [tailnum] }
  airports: { static: true, key: [faa] }

  # Volume and freshness are on by default, and learn the timetable, empty nights included.
  flights:
    owner: flight-ops
    time: sched_dep
    key: [carrier, flight, sched_dep]
    # Weekends are much lighter, and a weekly rhythm takes weeks to learn. Until then, allow for them.
    volume: { warn: 50%, critical: 75% }
    # A cancelled flight has no dep_time. In a list, each column's usual rate is learned.
    nulls: [dep_time, tailnum]
    # Some planes and airports are always missing, so only a rise is an incident.
    references:
      - { columns: [tailnum], to: planes, baseline: learn }
      - { columns: [dest], to: airports, baseline: learn }
    drift: [distance]
    # Rows of healthy windows go to flights.clean. The rest wait in flights.quarantine.
    gate: true
