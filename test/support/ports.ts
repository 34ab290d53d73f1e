import { sparePort } from '../../platform/ports.js';

const PORTS_A_WORKER = 4900;

/** From a range of this worker's own, so that no other test or program picks it while its server is down. */
export function testPort() {
  const first = 10_100 + (Number(process.env.JEST_WORKER_ID ?? 0) % 2) * PORTS_A_WORKER;
  return sparePort({ first, last: first + PORTS_A_WORKER - 1 });
}
