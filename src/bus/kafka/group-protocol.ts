/** Kafka's "consumer" protocol, which lag tools read. Our units travel in its user data, as JSON. */
import { SentinelError } from '../../core/errors.ts';
import { spreadUnits } from '../assignment.ts';
import type { WorkUnit } from '../port.ts';
import type { Cluster } from './cluster.ts';
import { type Joined, MemberAssignment, MemberMetadata } from './kafkajs.ts';

/** The coordinator admits only members that share this name, so it is the user data's format version. */
const PROTOCOL = 'sentinel-units-1';

interface Offer {
  readonly units: readonly WorkUnit[];
  readonly owned: readonly string[];
}

const pack = (value: unknown) => Buffer.from(JSON.stringify(value));
const topicsOf = (units: readonly WorkUnit[]) => [...new Set(units.map((unit) => unit.topic))];

function unpack<Value>(message: { userData: Buffer } | null): Value {
  if (!message) throw new SentinelError('corrupt', "The group's leader sent an empty assignment.");
  return JSON.parse(message.userData.toString());
}

export function encodeOffer(offer: Offer): { name: string; metadata: Buffer } {
  const metadata = MemberMetadata.encode({
    version: 0,
    topics: topicsOf(offer.units),
    userData: pack(offer),
  });
  return { name: PROTOCOL, metadata };
}

/** The leader's part: each member gets its units, and is shown as reading every partition of their topics. */
export async function assignUnits(cluster: Cluster, members: Joined['members']) {
  const offers = members.map(({ memberId, memberMetadata }) => ({
    id: memberId,
    ...unpack<Offer>(MemberMetadata.decode(memberMetadata)),
  }));
  const spread = spreadUnits(
    offers.map((offer) => ({ ...offer, units: offer.units.map((unit) => unit.id) })),
  );
  const { topics } = await cluster.metadata(topicsOf(offers.flatMap((offer) => offer.units)));
  return offers.map(({ id, units }) => {
    const given = new Set(spread.get(id));
    const read = new Set(topicsOf(units.filter((unit) => given.has(unit.id))));
    const assignment = Object.fromEntries(
      topics.filter(({ name }) => read.has(name)).map(({ name, leaders }) => [name, [...leaders.keys()]]),
    );
    return {
      memberId: id,
      memberAssignment: MemberAssignment.encode({ version: 0, assignment, userData: pack([...given]) }),
    };
  });
}

export function decodeAssignment(bytes: Buffer): Set<string> {
  return new Set(unpack<string[]>(MemberAssignment.decode(bytes)));
}
