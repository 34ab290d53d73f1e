import { sparePort } from '../../platform/ports.js';

/** From a range of the tests' own, so that no program under test picks it while its server is down. */
export function testPort() {
  return sparePort({ first: 10_100, last: 19_999 });
}
