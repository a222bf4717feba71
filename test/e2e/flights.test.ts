import { describe, test } from 'vitest';
import { sentinel } from '../support/cli.ts';
import { hasSharedData } from '../support/shared-data.ts';
import { expectTheYear, FLIGHT_CONTRACT, FLIGHT_FILES, testFlightsOn } from './flights.ts';
import { expectStatus } from './support.ts';

describe.skipIf(!hasSharedData)('a year of flights', () => {
  test('check matches every expected window and flags the blizzard', async () => {
    const check = await sentinel(['check', '-c', FLIGHT_CONTRACT, ...FLIGHT_FILES, '--json']);
    expectTheYear(expectStatus(check, 1).lines());
  });

  describe('on the embedded log', () => void testFlightsOn(undefined, 1));
});
