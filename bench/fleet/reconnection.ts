import { injectCommand } from '../../protocol/commands/index.js';
import { promptSession } from '../../protocol/requests/index.js';
import type { Context, Figure } from '../benchmark.js';
import { call, countIn, supervisorDatabase } from '../support/supervisor.js';
import type { Fleet } from './fleet.js';

const DOWN_MS = 20_000;
const TARGETS = { onlineSec: 15, answeringSec: 30 };

/** The nodes work on while the supervisor and its Temporal are down. Times run from the moment that it is ready again. */
export async function measureReconnection(fleet: Fleet, { folder }: Context): Promise<Figure[]> {
  await fleet.restartSupervisor(DOWN_MS);
  const [readyAt, backlog] = [performance.now(), fleet.backlog];
  const secondsTo = async (done: Promise<unknown>): Promise<number> =>
    done.then(() => (performance.now() - readyAt) / 1000);

  const [online, answering] = await Promise.all([
    secondsTo(fleet.until('every node', () => fleet.nodes.every(({ isOnline }) => isOnline))),
    secondsTo(askEveryRun(fleet)),
  ]);

  fleet.stopTraffic();
  await fleet.until('the last acknowledgement', () => fleet.backlog === 0);
  const sent = fleet.nodes.reduce((sum, { wire }) => sum + wire.sent, 0);
  const stored = countIn(
    supervisorDatabase(folder),
    "SELECT count(*) FROM events WHERE type GLOB 'session.*' OR type GLOB 'tool.*' OR type GLOB 'custom.*'",
  );

  return [
    within(
      `After a restart, with ${backlog.toLocaleString('en')} events waiting: all online`,
      online,
      TARGETS.onlineSec,
    ),
    within('Every run has passed a message on', answering, TARGETS.answeringSec),
    {
      name: 'Events stored, of those sent',
      value: `${stored.toLocaleString('en')} of ${sent.toLocaleString('en')}`,
      target: { text: 'all, once', met: stored === sent },
    },
  ];
}

/** One command after another, as a script would give them. */
async function askEveryRun({ runs, supervisor }: Fleet): Promise<void> {
  const arrivals = runs.map(({ node }) => node.receives(promptSession.name));
  for (const { run } of runs)
    await call(supervisor.ready, injectCommand, { target: run.id, message: 'Still there?' });
  await Promise.all(arrivals);
}

function within(name: string, seconds: number, limit: number): Figure {
  return { name, value: `${seconds.toFixed(1)} s`, target: { text: `≤ ${limit} s`, met: seconds <= limit } };
}
