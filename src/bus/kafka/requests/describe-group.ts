import { refusal } from '../errors.ts';
import { Encoder } from '../kafkajs.ts';
import type { Request } from './wire.ts';

/** What this client may do to a group, which need not exist. Version 3 is the first that tells. */
export function groupOperationsRequest(group: string): Request<number> {
  return {
    apiName: 'DescribeGroups',
    apiKey: 15,
    apiVersion: 3,
    body: new Encoder().writeInt32(1).writeString(group).writeBoolean(true),
    decode(reader) {
      reader.int32(); // throttleTimeMs
      reader.int32(); // one group
      const errorCode = reader.int16();
      if (errorCode) throw refusal(errorCode);
      for (const _ of ['id', 'state', 'protocolType', 'protocol']) reader.string();
      reader.array(() => [reader.string(), reader.string(), reader.string(), reader.bytes(), reader.bytes()]);
      return reader.int32();
    },
  };
}
