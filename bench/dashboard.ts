import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import * as z from 'zod';
import { launchChromium } from '../scripts/chromium.mjs';
import { findTemporalCli } from '../supervisor/core/temporal/cli.js';
import type { Benchmark, Figure } from './benchmark.js';
import type { Child } from './support/child.js';
import { type HubAddress, SimulatedNode } from './support/simulated-node.js';
import { median } from './support/statistics.js';
import { startSupervisor } from './support/supervisor.js';

const SIZES = { small: 10, large: 1000 };
const SESSIONS_ON_A_NODE = 5;
const LOADS_IN_A_ROUND = 4;
const TARGET_RATIO = 3;

const EVENTS_A_SECOND = 2000;
const TICKS_A_SECOND = 20;
/** The bound of a good "interaction to next paint". */
const TARGET_PAINT_MS = 200;

interface Fleet {
  nodes: SimulatedNode[];
  page: Page;
}

export const dashboardBenchmark: Benchmark = {
  name: 'dashboard',
  summary: 'the overview in Chromium with 1,000 nodes and 5,000 sessions, beside one with 10 nodes',

  async run({ folder, rounds, signal }) {
    const temporalCli = await findTemporalCli({ onInstall: () => {} });
    const browser = await launchChromium();
    const supervisors: Child<HubAddress>[] = [];

    async function startFleet(size: number): Promise<Fleet> {
      mkdirSync(join(folder, String(size)));
      const supervisor = await startSupervisor(join(folder, String(size)), temporalCli);
      supervisors.push(supervisor);
      const nodes = await connectNodes(supervisor.ready, size, signal);
      return { nodes, page: await signIn(browser, supervisor.ready) };
    }

    try {
      const [small, large] = [await startFleet(SIZES.small), await startFleet(SIZES.large)];
      return [await compareLoads(small, large, rounds), ...(await searchUnderLoad(large, rounds))];
    } finally {
      await browser.close();
      for (const supervisor of supervisors) await supervisor.stop();
    }
  },
};

async function connectNodes(
  address: HubAddress,
  size: number,
  signal: AbortSignal,
): Promise<SimulatedNode[]> {
  const nodes = Array.from({ length: size }, (_, index) => new SimulatedNode(`node-${index}`));
  for (const node of nodes) {
    await node.connect(address);
    for (let session = 0; session < SESSIONS_ON_A_NODE; session++) {
      const origin = { project: node.project, sessionId: `${node.name}-${session}` };
      node.emit({ ...origin, type: 'session.created', data: {} });
      node.emit({ ...origin, type: 'session.busy', data: {} });
    }
  }
  for (const node of nodes) while (node.acknowledged < node.sent) await once(node.changes, 'ack', { signal });
  return nodes;
}

async function signIn(browser: Browser, { url, token }: HubAddress): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  await page.goto(url);
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
  await page.locator('.node').first().waitFor();

  // The page's own clock says when its nodes were painted. Playwright would add its polling.
  await page.addInitScript(`window.painted = new Promise((resolve) => {
    const look = () => document.querySelector('.node')
      ? setTimeout(() => resolve(performance.now()))
      : requestAnimationFrame(look);
    look();
  })`);
  return page;
}

/** The scripts are in the cache, so they do not hide what the fleet costs. */
async function timeLoad({ page, nodes }: Fleet): Promise<number> {
  await page.goto(page.url());
  const elapsedMs = z.number().parse(await page.evaluate('window.painted'));

  const counts = [nodes.length, nodes.length * SESSIONS_ON_A_NODE].map((count) => count.toLocaleString('en'));
  for (const count of counts) await page.locator('.figures').getByText(count).first().waitFor();
  return elapsedMs;
}

/** The two take turns, so that the machine's moods hit both. */
async function compareLoads(small: Fleet, large: Fleet, rounds: number): Promise<Figure> {
  const times: [number[], number[]] = [[], []];
  for (let load = 0; load < rounds * LOADS_IN_A_ROUND; load++) {
    times[0].push(await timeLoad(small));
    times[1].push(await timeLoad(large));
  }
  await small.page.close();

  const [few, many] = [median(times[0]), median(times[1])];
  return {
    name: 'Load',
    value: `${many.toFixed(0)} ms beside ${few.toFixed(0)} ms: ${(many / few).toFixed(2)} ×`,
    target: { text: `at most ${TARGET_RATIO} ×`, met: many / few <= TARGET_RATIO },
  };
}

/** One event in ten is of a kind that the page follows. The rest is tool activity. */
function keepBusy(nodes: SimulatedNode[]): NodeJS.Timeout {
  let sent = 0;
  return setInterval(() => {
    for (const end = sent + EVENTS_A_SECOND / TICKS_A_SECOND; sent < end; sent++) {
      const node = nodes[(sent * 7) % nodes.length];
      node?.emit({
        project: node.project,
        sessionId: `${node.name}-0`,
        ...(sent % 10 === 0
          ? { type: 'session.busy', data: {} }
          : { type: 'tool.execute.after', data: { tool: 'bash', ok: true, title: 'npm test' } }),
      });
    }
  }, 1000 / TICKS_A_SECOND);
}

async function searchUnderLoad({ page, nodes }: Fleet, rounds: number): Promise<Figure[]> {
  // The browser reports no event that is painted within 16 ms.
  await page.evaluate(`window.slowest = 16; new PerformanceObserver((list) => {
    for (const { duration, interactionId } of list.getEntries()) if (interactionId) slowest = Math.max(slowest, duration);
  }).observe({ type: 'event', durationThreshold: 16 })`);

  const box = page.getByLabel('Find nodes');
  const waits: number[] = [];
  const traffic = keepBusy(nodes);
  try {
    for (const { name } of nodes.slice(-rounds * LOADS_IN_A_ROUND)) {
      await box.pressSequentially(name, { delay: 100 });
      const typedAt = performance.now();
      await page.waitForFunction(`document.querySelectorAll('.node').length === 1`);
      waits.push(performance.now() - typedAt);

      await box.press('ControlOrMeta+a');
      await box.press('Backspace');
      await page.locator('.node').nth(10).waitFor();
    }
  } finally {
    clearInterval(traffic);
  }

  const slowest = z.number().parse(await page.evaluate('slowest'));
  return [
    {
      name: 'The slowest key, until it is painted',
      value: `${slowest} ms`,
      target: { text: `at most ${TARGET_PAINT_MS} ms`, met: slowest <= TARGET_PAINT_MS },
    },
    { name: "From a search's last key to its node", value: `${median(waits).toFixed(0)} ms` },
  ];
}
