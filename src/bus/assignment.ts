export interface Member {
  readonly id: string;
  /** The units that this member is able to run. */
  readonly units: readonly string[];
  /** The units that it ran before this rebalance. */
  readonly owned: readonly string[];
}

/**
 * Gives every unit to one member that lists it, as evenly as the lists allow, and moves a unit from its
 * owner only to even the load. Every member has an entry. The order of the input does not matter.
 */
export function spreadUnits(members: readonly Member[]): Map<string, string[]> {
  const seats = members
    .toSorted((a, b) => (a.id < b.id ? -1 : 1))
    .map(({ id, units, owned }): Seat => ({ id, able: new Set(units), owned: new Set(owned), held: [] }));
  const units = [...new Set(members.flatMap((member) => member.units))].sort();
  const isKept = (unit: string) => (seat: Seat) => seat.able.has(unit) && seat.owned.has(unit);

  const loose: string[] = [];
  for (const unit of units) (seats.find(isKept(unit))?.held ?? loose).push(unit);
  for (const unit of loose) lightestFirst(seats.filter((seat) => seat.able.has(unit)))[0].held.push(unit);
  while (lightestFirst(seats).findLast((seat) => shed(seat, seats)));
  return new Map(seats.map((seat) => [seat.id, seat.held.sort()]));
}

interface Seat {
  readonly id: string;
  readonly able: ReadonlySet<string>;
  readonly owned: ReadonlySet<string>;
  held: string[];
}

interface Move {
  readonly unit: string;
  readonly from: Seat;
}

function lightestFirst(seats: readonly Seat[]): Seat[] {
  return seats.toSorted((a, b) => a.held.length - b.held.length);
}

/**
 * Passes one unit from `heavy` to a member with at least two fewer. When their lists do not overlap, members
 * between them each take one and give one, along the shortest such chain.
 */
function shed(heavy: Seat, seats: readonly Seat[]): boolean {
  const takers = lightestFirst(seats);
  const reached = new Map<Seat, Move | undefined>([[heavy, undefined]]);
  for (const from of reached.keys()) {
    const newestFirst = from.held.toSorted((a, b) => Number(from.owned.has(a)) - Number(from.owned.has(b)));
    for (const taker of takers) {
      const unit = reached.has(taker) ? undefined : newestFirst.find((held) => taker.able.has(held));
      if (unit === undefined) continue;
      reached.set(taker, { unit, from });
      if (taker.held.length > heavy.held.length - 2) continue;
      for (let to = taker, move = reached.get(to); move; to = move.from, move = reached.get(to)) {
        move.from.held.splice(move.from.held.indexOf(move.unit), 1);
        to.held.push(move.unit);
      }
      return true;
    }
  }
  return false;
}
